package proc

import (
	"strings"
	"testing"
)

func TestTheLogIsTheSameHoweverOutputIsCut(t *testing.T) {
	const (
		output = "\x1b]0;title\a\x1b[1;31mé😀 red\x1b[0m\r\n10%\r20%\r\r\na\tb\x1b[2Cc\x1b[5;1Hd\xe9\r\n"
		want   = "é😀 red\n10%\n20%\na\tb  c\nd\xe9\n"
	)
	for size := 1; size <= len(output); size++ {
		var log strings.Builder
		p := newPlainText(&log)
		for at := 0; at < len(output); at += size {
			p.write([]byte(output[at:min(at+size, len(output))]))
		}
		if log.String() != want {
			t.Fatalf("in chunks of %d: %q", size, log.String())
		}
	}
}

func TestKeysSendWhatATerminalWould(t *testing.T) {
	input := make(chan []byte, 1)
	s := &screen{input: input}
	defer s.close()
	press := func(name, want string) {
		t.Helper()
		var key Key
		if err := key.UnmarshalText([]byte(name)); err != nil {
			t.Fatal(err)
		}
		if s.send("", []Key{key}); string(<-input) != want {
			t.Errorf("%s does not send %q", name, want)
		}
	}
	for name, want := range map[string]string{
		"Ctrl+C": "\x03", "^D": "\x04", "ctrl-z": "\x1a", "ENTER": "\r", "ArrowUp": "\x1b[A", "Page Down": "\x1b[6~", "F5": "\x1b[15~",
		"Shift+Tab": "\x1b[Z", "Alt+x": "\x1bx", "Shift+a": "A", "Q": "Q", "é": "é", "+": "+", "-": "-", " ": " ", "f": "f",
	} {
		press(name, want)
	}
	s.write([]byte("\x1b[?1h"))
	press("Up", "\x1bOA")
	if err := new(Key).UnmarshalText([]byte("hello")); err == nil {
		t.Error("a word was taken for a key")
	}
}

func TestAFloodLeavesTheRightScreen(t *testing.T) {
	s := &screen{}
	for range 2000 {
		s.write([]byte(strings.Repeat("line\r\n", 100)))
	}
	s.write([]byte("last"))
	if got := s.close(); len(got.Lines) != Rows || got.Lines[0] != "line" || got.Lines[Rows-1] != "last" || got.CursorColumn != 5 {
		t.Errorf("%+v", got)
	}
}
