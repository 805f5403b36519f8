package lsp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"time"
)

// stuck is how long a server may leave its input unread before it counts as gone.
const stuck = time.Minute

// pipes joins a server's output and input into one stream.
type pipes struct {
	from    io.Closer
	to      io.WriteCloser
	reader  *bufio.Reader
	started bool
}

func newPipes(from io.ReadCloser, to io.WriteCloser) *pipes {
	return &pipes{from: from, to: to, reader: bufio.NewReader(from)}
}

// Read skips whatever comes before the first message: launchers and wrappers print banners.
func (p *pipes) Read(into []byte) (int, error) {
	header := []byte("Content-")
	for !p.started {
		ahead, err := p.reader.Peek(len(header))
		if err != nil {
			return 0, err
		}
		if p.started = bytes.EqualFold(ahead, header); !p.started {
			_, _ = p.reader.Discard(1) // it was just peeked at
		}
	}
	return p.reader.Read(into)
}

func (p *pipes) Write(message []byte) (int, error) {
	defer time.AfterFunc(stuck, func() { p.Close() }).Stop()
	return p.to.Write(message)
}

func (p *pipes) Close() error { return errors.Join(p.to.Close(), p.from.Close()) }
