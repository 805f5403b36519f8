package proc

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/vise-ide/vise/internal/limits"
)

// The size of every terminal. It is wide, so that programs wrap few lines.
const (
	Columns = 120
	Rows    = 40
)

// TerminalEnv describes a Terminal to a program. Start adds it for a child of its own.
var TerminalEnv = []string{"TERM=xterm-256color", "PAGER=cat", "GIT_PAGER=cat"}

// Terminal is a pseudo-terminal. What a program prints on it goes to a log as plain text, and is
// rendered on a screen. Its goroutines end with Close, which its owner calls once the program has ended.
type Terminal struct {
	device *device
	typed  chan []byte // waits for the program to read it
	closed chan struct{}

	mu     sync.Mutex // guards the fields below, and orders reads of the device
	plain  *plainText
	screen *screen
	final  *Screen // once closed
}

// NewTerminal opens a terminal whose output goes to log.
func NewTerminal(log *Buffer) (*Terminal, error) {
	device, err := openDevice()
	if err != nil {
		return nil, fmt.Errorf("could not open a terminal: %w", err)
	}
	t := &Terminal{device: device, typed: make(chan []byte, 2*limits.ListItems), closed: make(chan struct{}), plain: newPlainText(log)}
	t.screen = &screen{input: t.typed}
	go t.follow()
	go func() {
		for {
			select {
			case input := <-t.typed:
				_, _ = device.Write(input) // it fails only once the terminal is closed
				// A key that came at once after Escape would be read as part of it, and one after
				// Ctrl+C, Ctrl+Z or Ctrl+\ would overtake the signal.
				if len(input) == 1 && strings.ContainsAny(string(input), "\x1b\x03\x1a\x1c") {
					time.Sleep(150 * time.Millisecond)
				}
			case <-t.closed:
				return
			}
		}
	}()
	return t, nil
}

// Name is the path of the program's side, for a debugger that opens it. On Windows it is "".
func (t *Terminal) Name() string { return t.device.name() }

func (t *Terminal) show(output []byte) {
	t.plain.write(output)
	t.screen.write(output)
}

// Screen renders the terminal as it is now, or as the program left it.
func (t *Terminal) Screen() Screen {
	t.Sync()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.final != nil {
		return *t.final
	}
	return t.screen.render()
}

// IsFull reports whether a full-screen program has taken the terminal over.
func (t *Terminal) IsFull() bool {
	t.Sync()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.final != nil {
		return t.final.Full
	}
	return t.screen.emulator != nil && t.screen.emulator.IsAltScreen()
}

// Clear empties the screen, unless a full-screen program has drawn it.
func (t *Terminal) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.final != nil {
		t.final = &Screen{Columns: Columns, Rows: Rows, Lines: []string{}, CursorRow: 1, CursorColumn: 1}
	} else if !t.screen.current().IsAltScreen() {
		t.screen.write([]byte(ansi.EraseEntireScreen + ansi.CursorHomePosition))
	}
}

// Type types text, in which a line break is Enter, and then presses keys.
func (t *Terminal) Type(text string, keys ...Key) error {
	text = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	if len(text) > limits.TypedText {
		return fmt.Errorf("the text is longer than the limit of %d KB", limits.TypedText>>10)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.final != nil:
		return errors.New("the program has ended")
	case len(t.typed)+len(keys) >= cap(t.typed):
		return errors.New("the program has not read what was typed before")
	}
	for line := range strings.SplitSeq(text, "\r") {
		if len(line) > longestLine && t.device.editsLines() {
			return fmt.Errorf("a line has %d bytes, and a terminal would drop all after the first %d. Pass such input in a file", len(line), longestLine)
		}
	}
	t.screen.send(text, keys)
	return nil
}

// Close takes in the last output and frees the terminal. Its screen can still be read.
func (t *Terminal) Close() {
	t.Sync()
	t.mu.Lock()
	first := t.final == nil
	if first {
		last := t.screen.close()
		t.final = &last
	}
	t.mu.Unlock()
	if first {
		close(t.closed)
		t.device.close()
	}
}
