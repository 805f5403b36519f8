package daemon

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"net"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
)

// A connection carries one call, as lines of JSON:
//
//	client: hello      server: a report with Ready, or it hangs up because it is leaving
//	client: a request  server: reports with Progress, then one with the Response
//
// Until Ready, the client has sent nothing that could take effect, so it can always try again. It
// cancels a call by hanging up. Binaries of different ages speak this, so fields are only added.
type hello struct {
	Binary binary `json:"binary"`
	Stop   bool   `json:"stop,omitempty"`
	Errand bool   `json:"errand,omitempty"` // the request names an Errand, and not a tool
	Pid    int    `json:"pid,omitempty"`
}

type report struct {
	Ready    bool               `json:"ready,omitempty"`
	Progress string             `json:"progress,omitempty"`
	Response *dispatch.Response `json:"response,omitempty"`
}

// maxLine has room for the largest arguments with their caller, and for the largest answer escaped.
const maxLine = 2 * limits.Message

type wire struct {
	net.Conn
	lines *bufio.Scanner
}

func newWire(conn net.Conn) *wire {
	w := &wire{Conn: conn, lines: bufio.NewScanner(conn)}
	w.lines.Buffer(nil, maxLine)
	return w
}

func (w *wire) send(message any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(message)
}

func (w *wire) receive(message any) error {
	if !w.lines.Scan() {
		return cmp.Or(w.lines.Err(), io.EOF)
	}
	return json.Unmarshal(w.lines.Bytes(), message)
}
