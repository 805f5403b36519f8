package job

import (
	"context"
	"regexp"
	"strings"
)

// Await waits until the log, from an offset on, matches a pattern, and then says true; or until the
// job or the context ends. With no pattern, it waits for either end.
func (j *Job) Await(ctx context.Context, pattern *regexp.Regexp, from int64) bool {
	// A match may span writes, so the end of what has been searched is searched again.
	const overlap = 4 << 10
	for {
		var changed <-chan struct{}
		running := j.Running()
		if pattern != nil {
			changed = j.Log.Changed()
			text, end, _ := j.Log.Since(from)
			if pattern.MatchString(text) {
				return true
			}
			if len(text) > overlap {
				again := text[len(text)-overlap:]
				from = end - overlap + int64(strings.IndexByte(again[:overlap-1], '\n')+1)
			}
		}
		if !running || ctx.Err() != nil {
			return false
		}
		select {
		case <-changed:
		case <-j.done:
		case <-ctx.Done():
		}
	}
}
