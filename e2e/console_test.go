//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

const consoleProgram = `package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
)

func main() {
	switch os.Args[1] {
	case "ask":
		interrupted := make(chan os.Signal, 1)
		signal.Notify(interrupted, os.Interrupt)
		go func() { <-interrupted; fmt.Println("interrupted"); os.Exit(7) }()
		info, _ := os.Stdin.Stat()
		fmt.Printf("terminal: %v\n\x1b[1mName?\x1b[0m ", info.Mode()&os.ModeCharDevice != 0)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Printf("Hello, %s.\nName? ", lines.Text())
		}
	case "serve":
		if _, err := net.Listen("tcp", os.Args[2]); err != nil {
			panic(err)
		}
		fmt.Println("first version")
		os.Stdin.Read(make([]byte, 1))
	case "flood":
		for i := range 5000 {
			fmt.Println(i, strings.Repeat("x", 1000))
		}
	case "args":
		dir, _ := os.Getwd()
		fmt.Printf("%q %s %s\n", os.Args[2:], os.Getenv("WHO"), dir)
	default:
		fmt.Fprintln(os.Stderr, "bad flag")
		os.Exit(2)
	}
}
`

func TestRunningAProgram(t *testing.T) {
	t.Parallel()
	type args = visetest.Args
	w := visetest.New(t)
	w.Write("go.mod", "module app\n\ngo 1.22\n")
	w.Write("main.go", consoleProgram)
	w.Write("sub dir/note.txt", "")
	c, reader := w.Connect("--allow", "run"), w.Connect("--read-only")

	// A quick exit.
	c.OK("run", args{"args": "-x", "until": "exit", "wait": 300}, `^Program 1 \(the main program\) exited with code 2\.\nbad flag$`)
	c.OK("output", args{"id": "program 1"}, `exited with code 2; no new output\.$`)
	reader.OK("output", args{"id": "program 1"}, `^bad flag$`)
	c.Fails("control", args{"text": "late"}, `^Nothing was sent: Program 1 .* exited with code 2`)

	// Arguments stay arguments.
	c.OK("run", args{"program": "main.go", "args": []string{"args", "-rf", "a b; $(touch x)", ""}, "env": "WHO=me", "cwd": "sub dir", "until": "exit", "wait": 300},
		`^\["-rf" "a b; \$\(touch x\)" ""\] me .*/sub dir$`)

	// A dialogue.
	c.OK("run", args{"args": "ask", "until": `Name\?`, "wait": 300}, `^Program 3 .* is still running; until matched\.\nterminal: true\nName\? $`)
	reader.Fails("control", args{"text": "Ada"}, `needs the run permission`)
	c.OK("control", args{"text": "Ada é😀", "until": `(?s)Hello.*Name`}, `\nAda é😀\nHello, Ada é😀\.\nName\? $`)
	c.OK("control", args{"text": "Bobx", "keys": []string{"Backspace", "enter"}, "until": `(?s)Hello.*Name`}, `^Hello, Bob\.$`)
	c.OK("output", args{"screen": true}, `its screen is 120x40, with the cursor at row 6, column 7\.\nterminal: true\nName\? Ada é😀\nHello, Ada é😀\.\nName\? Bob\nHello, Bob\.\nName\?$`)
	c.OK("output", args{"match": "^Hello"}, `2 matching lines\.\nHello, Ada é😀\.\nHello, Bob\.$`)
	c.OK("control", args{"action": "clear"}, `^Cleared program 3\.$`)
	c.OK("output", args{"from": 0}, `^Program 3 .*; no output\.$`)
	c.Fails("control", args{"keys": "hello"}, `no key "hello".*Words go in text`)
	c.OK("control", args{"keys": "Ctrl+C", "until": "exit"}, `exited with code 7`, `interrupted$`)

	// A server, restarted with a change.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := fmt.Sprintf(":%d", listener.Addr().(*net.TCPAddr).Port)
	serve := args{"args": []string{"serve", "127.0.0.1" + port}, "until": port, "wait": 300}
	c.Fails("run", serve, `^Nothing was started: the port of until takes connections already`)
	listener.Close()
	c.OK("run", serve, `^Program 4 .* is still running; until matched`)
	c.OK("status", nil, `^program 4 running`)
	w.Write("main.go", strings.Replace(consoleProgram, "first version", "second version", 1))
	c.OK("control", args{"action": "restart", "until": "version", "wait": 300}, `^Program 4 .* is still running; until matched\.\nsecond version$`)
	server := visetest.Descendant(t, w.ServerPid(), "serve 127.0.0.1")
	c.OK("control", args{"action": "stop"}, `^Stopped program 4`)
	visetest.AwaitGone(t, server)

	// More output than is kept.
	if answer := c.OK("run", args{"args": "flood", "until": "exit", "wait": 300}, `exited with code 0`, `^\[\d+ earlier bytes are no longer kept\]$`, `^4999 x+$`); len(answer) > 8<<10 {
		t.Errorf("the answer has %d bytes", len(answer))
	}

	// What no ecosystem knows.
	w.Write("tool.sh", "#!/bin/sh\necho script \"$1\"\n")
	if err := os.Chmod(w.Path("tool.sh"), 0o755); err != nil {
		t.Fatal(err)
	}
	c.OK("run", args{"program": "tool.sh", "args": "-a b", "until": "exit"}, `^script -a b$`)
	c.OK("run", args{"program": "echo", "args": "on the path", "until": "exit"}, `^on the path$`)
	c.Fails("run", args{"program": "no-such-thing"}, `^There is no program "no-such-thing". The programs are: main.go`)
	w.Write("main.go", "package main\n\nfunc main() { missing() }\n")
	c.Fails("run", args{"wait": 300}, `^The build failed with 1 error`, `^main.go:3:15`)
}

const menuProgram = `import curses

def main(screen):
    items, at = ["apples", "pears", "plums"], 0
    while True:
        screen.erase()
        screen.addstr(0, 50, "Fruit")
        for row, item in enumerate(items):
            screen.addstr(row + 2, 4, ("> " if row == at else "  ") + item)
        screen.addstr(6, 0, ["top", "middle", "bottom"][at])
        key = screen.getch()
        if key == 10:
            return items[at]
        at += {curses.KEY_DOWN: 1, curses.KEY_UP: -1}.get(key, 0)

print("chose", curses.wrapper(main))
`

func TestDrivingAFullScreenProgram(t *testing.T) {
	t.Parallel()
	visetest.NeedsCommand(t, "python3")
	w := visetest.New(t)
	w.Write("menu.py", menuProgram)
	c := w.Connect("--allow", "run")
	c.OK("run", visetest.Args{"program": "menu.py", "until": "top", "wait": 300},
		`its screen is 120x40, with the cursor at row 7, column 4\.\n {50}Fruit\n\n    > apples\n      pears\n      plums\n\ntop$`)
	c.OK("control", visetest.Args{"keys": []string{"Down", "ArrowDown"}, "until": "bottom"}, `^      apples\n      pears\n    > plums\n\nbottom$`)
	c.OK("control", visetest.Args{"keys": []string{"Up", "Enter"}, "until": "exit"}, `exited with code 0`, `chose pears$`)
}
