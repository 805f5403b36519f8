package live

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"slices"
	"strconv"

	"github.com/vise-ide/vise/internal/limits"
)

// lined is a stream with a message to a line. Its first is followed by an empty line, at which a host that wants
// headers hangs up at once, where it would otherwise never answer.
type lined struct {
	net.Conn
	begun bool
}

func (l *lined) Write(p []byte) (int, error) {
	if l.begun {
		return l.Conn.Write(p)
	}
	l.begun = true
	_, err := l.Conn.Write(append(bytes.TrimRight(slices.Clone(p), "\n"), "\r\n\r\n"...))
	return len(p), err
}

// headed is a stream with a Content-Length before each message, as LSP, DAP and AXSG have it, seen as one of lines.
type headed struct {
	net.Conn
	in     *bufio.Reader
	unread []byte
}

func (h *headed) Write(p []byte) (int, error) {
	message := bytes.TrimSpace(p)
	_, err := h.Conn.Write(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(message), message))
	return len(p), err
}

func (h *headed) Read(p []byte) (int, error) {
	if len(h.unread) == 0 {
		header, err := textproto.NewReader(h.in).ReadMIMEHeader()
		if err != nil {
			return 0, err
		}
		size, err := strconv.Atoi(header.Get("Content-Length"))
		if err != nil || size <= 0 || size > limits.Message {
			return 0, fmt.Errorf("a message has no length, or one above the limit of %d MB", limits.Message>>20)
		}
		line := make([]byte, size+1)
		if _, err := io.ReadFull(h.in, line[:size]); err != nil {
			return 0, err
		}
		line[size], h.unread = '\n', line
	}
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}
