package daemon

import (
	"net"

	"golang.org/x/sys/unix"
)

// peerPid asks the kernel which process is at the other end.
func peerPid(conn net.Conn, claimed int) int {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return claimed
	}
	_ = raw.Control(func(fd uintptr) { // it fails only once the connection is closed
		if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			claimed = int(peer.Pid)
		}
	})
	return claimed
}
