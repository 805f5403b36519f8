package proc

import (
	"io"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/limits"
)

// Buffer keeps the newest limits.LogSize bytes written to it. An offset counts every byte ever
// written, so a reader can tell how much it missed. The zero value is ready; it is safe for
// concurrent use.
type Buffer struct {
	// Follower, if set before the first write, gets every byte too. It must be quick.
	Follower interface {
		io.Writer
		Clear()
	}

	mu      sync.Mutex
	data    []byte // holds up to twice the limit, so that dropping old bytes costs O(1) a byte
	end     int64
	cleared int64 // what came before this offset is gone, and nobody misses it
	changed chan struct{}
}

// Write never fails and never waits for a reader.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.Follower != nil {
		_, _ = b.Follower.Write(p) // its failure is not the writer's
	}
	b.end += int64(len(p))
	b.data = append(b.data, p[max(len(p)-limits.LogSize, 0):]...)
	if len(b.data) > 2*limits.LogSize {
		b.data = b.data[:copy(b.data, b.data[len(b.data)-limits.LogSize:])]
	}
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
	return len(p), nil
}

// Since gives the text from an offset on, the offset of its end, and how many bytes before it are
// no longer kept.
func (b *Buffer) Since(offset int64) (text string, end, dropped int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	wanted := max(b.end-max(offset, b.cleared), 0)
	kept := min(wanted, int64(len(b.data)), limits.LogSize)
	return string(b.data[int64(len(b.data))-kept:]), b.end, wanted - kept
}

// Clear forgets all that has been written.
func (b *Buffer) Clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.data, b.cleared = nil, b.end; b.Follower != nil {
		b.Follower.Clear()
	}
}

// Start is the offset at which it was last cleared.
func (b *Buffer) Start() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cleared
}

// End is the offset after the newest byte.
func (b *Buffer) End() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.end
}

// Changed gives a channel that the next write closes. Take it before reading, to miss no write.
func (b *Buffer) Changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

// Tail gives the last few lines, and at most 2 KB: enough to explain a failure.
func (b *Buffer) Tail(lines int) string {
	text, _, _ := b.Since(max(b.End()-2048, 0))
	all := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(all[max(len(all)-lines, 0):], "\n")
}
