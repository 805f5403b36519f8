//go:build !linux

package daemon

import "net"

// peerPid takes the word of the process at the other end.
func peerPid(_ net.Conn, claimed int) int { return claimed }
