package proc

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/vise-ide/vise/internal/limits"
)

// Screen is what a terminal shows. Its JSON field names are a promise.
type Screen struct {
	Columns int      `json:"columns"`
	Rows    int      `json:"rows"`
	Lines   []string `json:"lines"` // without the blank ones at the bottom
	// The cursor's place, counted from 1.
	CursorRow    int  `json:"cursor_row"`
	CursorColumn int  `json:"cursor_column"`
	Full         bool `json:"full"` // a full-screen program has taken it over
}

// screen emulates a terminal. That is slow and most output only scrolls past, so text without
// escape sequences is held back until the screen is needed, and only its end is kept.
type screen struct {
	input    chan<- []byte // takes what is typed, and the replies to the program's queries
	emulator *vt.Emulator  // made on first use; one goroutine reads from it until close
	held     []byte
}

func (s *screen) write(output []byte) {
	if bytes.IndexByte(output, ansi.ESC) >= 0 {
		_, _ = s.current().Write(output) // it fails only once closed
		return
	}
	const screenful = Columns * Rows * 4 // bytes
	if s.held = append(s.held, output...); len(s.held) > 8*screenful {
		s.emulate(s.held[:min(len(s.held), Columns)]) // it may end a sequence that the last write began
		s.held = s.held[:copy(s.held, s.held[len(s.held)-2*screenful:])]
	}
}

// current gives the emulator, brought up to date.
func (s *screen) current() *vt.Emulator {
	s.emulate(s.held)
	s.held = s.held[:0]
	return s.emulator
}

func (s *screen) emulate(output []byte) {
	if s.emulator == nil {
		s.emulator = vt.NewEmulator(Columns, Rows)
		s.emulator.SetScrollbackSize(1)
		go relay(s.emulator, s.input)
	}
	_, _ = s.emulator.Write(output) // as above
}

// relay never waits for the program, since the emulator waits for it while output is being read.
func relay(from *vt.Emulator, to chan<- []byte) {
	chunk := make([]byte, limits.TypedText)
	for {
		n, err := from.Read(chunk)
		if err != nil {
			return
		}
		select {
		case to <- slices.Clone(chunk[:n]):
		default: // replies that the program does not read; Type sees that its own input fits
		}
	}
}

func (s *screen) send(text string, keys []Key) {
	emulator := s.current()
	emulator.SendText(text)
	for _, key := range keys {
		emulator.SendKey(key.event) // which bytes a key sends depends on the modes that the program has set
	}
}

func (s *screen) render() Screen {
	emulator := s.current()
	lines := strings.Split(emulator.String(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " \r")
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	at := emulator.CursorPosition()
	return Screen{Columns, Rows, lines, at.Y + 1, at.X + 1, emulator.IsAltScreen()}
}

func (s *screen) close() Screen {
	last := s.render()
	s.emulator.Close()
	s.emulator, s.held = nil, nil
	return last
}
