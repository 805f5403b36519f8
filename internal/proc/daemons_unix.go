//go:build unix

package proc

import (
	"io"
	"os"
	"syscall"
	"time"
)

// sharedPipe copies a child's output to a log, where daemons hold the pipe open long after the child.
// Once the child has ended, drain returns when all that it wrote is in the log.
func sharedPipe(log io.Writer) (theirs *os.File, drain func(), err error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	drained := make(chan struct{})
	go func() {
		defer ours.Close()
		_, _ = io.Copy(log, ours) // until the deadline
		_ = ours.SetReadDeadline(time.Time{})
		if raw, err := ours.SyscallConn(); err == nil {
			rest := make([]byte, 1<<20) // no pipe holds more
			_ = raw.Read(func(fd uintptr) bool {
				n, _ := syscall.Read(int(fd), rest)
				_, _ = log.Write(rest[:max(n, 0)])
				return true
			})
		}
		close(drained)
		_, _ = io.Copy(io.Discard, ours)
	}()
	return theirs, func() {
		_ = ours.SetReadDeadline(time.Now()) // it may be closed already
		<-drained
	}, nil
}
