package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// inotify owns its descriptor, where a library would read it on a goroutine of its own: only
// reading it to the end ourselves proves that no finished write is still on its way.
type inotify struct {
	fd     int
	file   *os.File // the same descriptor, for waiting in the runtime's poller
	buffer [64 << 10]byte
}

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
	unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK

// newWatcher calls wake, from a goroutine that close ends, whenever events are waiting.
func newWatcher(wake func()) (watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("inotify: %w", err)
	}
	w := &inotify{fd: fd, file: os.NewFile(uintptr(fd), "inotify")}
	conn, err := w.file.SyscallConn()
	if err != nil {
		w.close()
		return nil, err
	}
	go conn.Read(func(uintptr) bool { //nolint:errcheck // It returns only because of close.
		wake()
		return false
	})
	return w, nil
}

func (w *inotify) add(dir string) (int, error) {
	id, err := unix.InotifyAddWatch(w.fd, dir, watchedEvents)
	if errors.Is(err, unix.ENOSPC) {
		err = errors.New("the limit fs.inotify.max_user_watches is reached")
	}
	return id, err
}

func (w *inotify) remove(id int) {
	_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // it is gone already if its folder is
}

func (w *inotify) drain(report func(id int, name string)) (overflow bool) {
	// Read what is queued now and no more, or a program that never stops writing would keep us here.
	queued, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	for err == nil && queued > 0 {
		var n int
		n, err = unix.Read(w.fd, w.buffer[:])
		queued -= n
		for events := w.buffer[:max(n, 0)]; len(events) > 0; {
			// struct inotify_event: wd, mask, cookie and len, then the name padded with NULs.
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
			events = events[end:]
			overflow = overflow || mask&unix.IN_Q_OVERFLOW != 0
			if len(name) > 0 || mask&unix.IN_DELETE_SELF != 0 {
				report(int(id), string(name))
			}
		}
	}
	return overflow || err != nil
}

func (w *inotify) close() { w.file.Close() }
