package cdp

import (
	"net"

	"golang.org/x/sys/unix"
)

// promptly makes a connection acknowledge at once. Node leaves Nagle's algorithm on, so the event
// that follows a reply would otherwise wait 40 ms for a delayed acknowledgement.
func promptly(conn *net.TCPConn) net.Conn { return acking{conn} }

type acking struct{ *net.TCPConn }

// Read sets the option each time, since the kernel clears it by itself.
func (c acking) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // without it, the connection is only slower
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
		})
	}
	return n, err
}
