package code

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/text"
)

// notices follows what a server says unasked, by the patterns of its row.
type notices struct {
	row *backend.Server

	mu      sync.Mutex    // guards the fields below
	settled chan struct{} // closed while its answers are whole
	checked chan struct{} // closed at the end of the next build
	trouble string
	doubts  []string
}

func newNotices(row *backend.Server) *notices {
	n := &notices{row: row, settled: make(chan struct{})}
	if row.Ready == "" {
		close(n.settled)
	}
	return n
}

func (n *notices) hear(notice string) {
	says := func(pattern string) bool { return pattern != "" && compiled(pattern).MatchString(notice) }
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case says(n.row.Ready):
		if n.trouble = ""; !isClosed(n.settled) {
			close(n.settled)
		}
	case says(n.row.Busy) && isClosed(n.settled):
		n.settled = make(chan struct{})
	case says(n.row.Checked) && n.checked != nil:
		close(n.checked)
		n.checked = nil
	}
	if says(n.row.Unwell) {
		n.trouble = reasonIn(notice, n.row.Unwell)
	}
	if says(n.row.Doubts) {
		n.doubts = append(n.doubts, reasonIn(notice, n.row.Doubts))
	}
}

func reasonIn(notice, pattern string) string {
	reason := compiled(pattern).FindStringSubmatch(notice)[1]
	_ = json.Unmarshal([]byte(`"`+reason+`"`), &reason) // a log message is not quoted
	return text.Clip(strings.Join(strings.Fields(reason), " "), 300)
}

// takeDoubts gives what the server has said against its answers since the last time.
func (n *notices) takeDoubts() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	doubts := n.doubts
	n.doubts = nil
	return doubts
}

func (n *notices) state() (settled <-chan struct{}, trouble string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.settled, n.trouble
}

// expect gives a channel that is closed at the end of the next build.
func (n *notices) expect() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.checked = make(chan struct{})
	return n.checked
}
