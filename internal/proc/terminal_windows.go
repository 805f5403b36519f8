package proc

import (
	"math"
	"time"

	"github.com/charmbracelet/x/xpty"
)

const longestLine = math.MaxInt

type device struct{ xpty.Pty }

func openDevice() (*device, error) {
	pty, err := xpty.NewPty(Columns, Rows)
	return &device{pty}, err
}

func (d *device) name() string     { return "" }
func (d *device) close()           { d.Close() }
func (d *device) editsLines() bool { return false }

// follow shows output as it comes, until the terminal is closed.
func (t *Terminal) follow() {
	chunk := make([]byte, 32<<10)
	for {
		n, err := t.device.Read(chunk)
		t.mu.Lock()
		if t.final == nil {
			t.show(chunk[:n])
		}
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// Sync gives the console time to pass on what the program has printed. It paints on a timer, and
// has no way to ask whether it is done.
func (t *Terminal) Sync() { time.Sleep(50 * time.Millisecond) }
