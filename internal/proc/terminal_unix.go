//go:build unix

package proc

import (
	"errors"
	"os"
	"runtime"

	"github.com/charmbracelet/x/termios"
	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sys/unix"
)

// longestLine is what the kernel keeps of a line that is being typed.
var longestLine = map[bool]int{true: 4095, false: 1023}[runtime.GOOS == "linux"]

// device is both sides of a pseudo-terminal. Ours never blocks, so that it can be read until empty.
type device struct {
	*os.File
	pty   *xpty.UnixPty
	chunk [32 << 10]byte
}

func openDevice() (*device, error) {
	pty, err := xpty.NewUnixPty(Columns, Rows)
	if err != nil {
		return nil, err
	}
	fd, err := unix.FcntlInt(pty.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(err, pty.Close())
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd), pty.Close())
	}
	return &device{File: os.NewFile(uintptr(fd), "terminal"), pty: pty}, nil
}

func (d *device) name() string { return d.pty.SlaveName() }

func (d *device) close() {
	d.Close()
	d.pty.Close()
}

// editsLines reports whether the kernel holds input back until a line is whole.
func (d *device) editsLines() bool {
	modes, err := termios.GetTermios(int(d.pty.Slave().Fd()))
	return err == nil && modes.Lflag&unix.ICANON != 0
}

// follow shows output as it comes, until the terminal is closed.
func (t *Terminal) follow() {
	conn, err := t.device.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Read(func(fd uintptr) bool { // it fails once the terminal is closed
		for {
			if _, err := t.take(fd); err != nil {
				return !errors.Is(err, unix.EAGAIN)
			}
		}
	})
}

// take shows one chunk of output.
func (t *Terminal) take(fd uintptr) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.final != nil {
		return 0, os.ErrClosed
	}
	n, err := unix.Read(int(fd), t.device.chunk[:])
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, os.ErrClosed
	}
	t.show(t.device.chunk[:n])
	return n, nil
}

// Sync returns once all that the program has printed so far is in the log.
func (t *Terminal) Sync() {
	// More than the kernel holds, so that a program which prints without end cannot keep it here.
	const held = 256 << 10
	conn, err := t.device.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) { // a closed terminal has nothing more
		for taken := 0; taken < held; {
			n, err := t.take(fd)
			if taken += n; err != nil {
				return
			}
		}
	})
}
