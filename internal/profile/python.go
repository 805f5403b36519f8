package profile

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
)

//go:embed probe/vise_profile.py
var pythonProbe []byte

func launchPython(ctx context.Context, r *run) (recording, error) {
	probe, launch := r.scratchFile("vise_profile.py"), r.launch
	if err := os.WriteFile(probe, pythonProbe, 0o600); err != nil {
		return recording{}, err
	}
	launch.Runner = append(slices.Clone(launch.Runner), probe)
	data, err := r.probed(ctx, launch.Command())
	if err != nil {
		return recording{}, err
	}
	var written struct {
		Last, Peak []sample
		Shared     bool
	}
	if err := json.Unmarshal(data, &written); err != nil {
		return recording{}, err
	}
	switch {
	case written.Shared:
		return recording{measure: Time, samples: written.Last, note: "this system has no clock for each thread, so one that waits is charged for the others' work"}, nil
	case r.Kind == CPU:
		return recording{measure: Time, samples: written.Last}, nil
	case freed(weigh(written.Last), weigh(written.Peak)):
		return recording{measure: Peak, samples: written.Peak}, nil
	}
	return recording{measure: Live, samples: written.Last}, nil
}

// attachPython has py-spy read the stacks from outside.
func attachPython(ctx context.Context, r *run) (recording, error) {
	const rate = 100 // a second
	if r.Kind != CPU {
		return recording{}, errors.New("a running Python program has kept no record of its allocations. Give program or test")
	}
	env, output := caller.From(ctx).Env, r.scratchFile("stacks")
	spy, err := r.host.Backends.Find(ctx, "py-spy", r.host.Roots.Workspace)
	if err != nil {
		return recording{}, fmt.Errorf("only py-spy can look into a running Python, and %w", err)
	}
	_, err = proc.Output(ctx, proc.Spec{Env: env, Command: []string{
		spy.Path, "record", "--format=raw", "--full-filenames", "--output=" + output, fmt.Sprint("--rate=", rate),
		fmt.Sprint("--pid=", r.target.Pid), fmt.Sprintf("--duration=%.0f", max(r.Limit.Seconds(), 1)),
	}})
	folded, unread := os.ReadFile(output)
	if unread != nil {
		return recording{}, errors.Join(err, errors.New("py-spy wrote no profile"))
	}
	r.expired = true
	rec, pattern := recording{measure: Time}, regexp.MustCompile(`^(.*?) \((.*):(\d+)\)$`)
	for line := range strings.Lines(string(folded)) { // "outer (a.py:1);inner (a.py:5) 12"
		at := strings.LastIndexByte(line, ' ')
		count, _ := strconv.ParseInt(strings.TrimSpace(line[at+1:]), 10, 64)
		s := sample{Weight: count * int64(time.Second) / rate}
		for _, written := range slices.Backward(strings.Split(line[:max(at, 0)], ";")) {
			if m := pattern.FindStringSubmatch(written); m != nil {
				number, _ := strconv.Atoi(m[3])
				if !filepath.IsAbs(m[2]) && !strings.HasPrefix(m[2], "<") {
					m[2] = filepath.Join(r.target.Dir, m[2])
				}
				s.Stack = append(s.Stack, frame{m[1], m[2], number})
			}
		}
		rec.samples = append(rec.samples, s)
	}
	return rec, nil
}
