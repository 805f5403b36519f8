package mcpserver

import (
	"bytes"
	"io"
	"strconv"
)

// isHeader reports whether a line begins a message that is framed as in LSP.
func isHeader(line []byte) bool {
	const prefix = "content-"
	return len(line) > len(prefix) && bytes.EqualFold(line[:len(prefix)], []byte(prefix))
}

// readFrame reads the rest of such a message. Headers with no length end the input, since nothing then
// says where the next message begins. Like readLine, it keeps only a little more than maxLine.
func (l *lines) readFrame(header []byte) (body []byte, more bool) {
	var length int64
	for more = true; more && len(bytes.TrimSpace(header)) > 0; header, more = l.readLine() {
		if name, value, _ := bytes.Cut(header, []byte(":")); bytes.EqualFold(name, []byte("content-length")) {
			length, _ = strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64)
		}
	}
	if !more || length <= 0 {
		return nil, false
	}
	l.mu.Lock()
	l.framed = true
	l.mu.Unlock()
	kept := min(length, maxLine+1)
	body, err := io.ReadAll(io.LimitReader(l.in, kept))
	if err == nil {
		_, err = io.CopyN(io.Discard, l.in, length-kept)
	}
	if err != nil || int64(len(body)) < kept {
		return nil, false
	}
	return body, true
}
