//go:build !linux

package cdp

import "net"

func promptly(conn *net.TCPConn) net.Conn { return conn }
