package bench

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// knownTool is one that each server's list must have.
var knownTool = map[string]string{vise: "debug_trace", gopls: "go_search", debugger: "set_breakpoint", playwright: "browser_click", devtools: "take_snapshot"}

// launchSides time each set of servers, which start together, until the last has listed its tools. No client library is between.
func launchSides(sets ...[]string) func(*testing.B) []side {
	return func(b *testing.B) (sides []side) {
		w := visetest.New(b)
		w.Write("go.mod", "module empty\n")
		for _, set := range sets {
			servers := make([]*rawServer, len(set))
			prepare := func() {
				for i, name := range set {
					servers[i].close()
					servers[i] = &rawServer{b: b, cmd: command(b, w, name)}
				}
			}
			prepare()
			sides = append(sides, side{name: strings.Join(set, " + "), reset: prepare, do: func() (lists []string) {
				for _, s := range servers {
					s.start()
				}
				for i, s := range servers {
					s.result()
					s.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
					if lists = append(lists, s.result()); !strings.Contains(lists[i], `"`+knownTool[set[i]]+`"`) {
						b.Fatal(lists[i])
					}
				}
				return lists
			}, roots: func() (pids []int) {
				for _, s := range servers {
					pids = append(pids, s.cmd.Process.Pid)
				}
				return pids
			}})
		}
		return sides
	}
}

type rawServer struct {
	b   *testing.B
	cmd *exec.Cmd
	in  io.WriteCloser
	out *json.Decoder
}

func (s *rawServer) check(err error) {
	if err != nil {
		s.b.Fatal(err)
	}
}

func (s *rawServer) start() {
	in, inErr := s.cmd.StdinPipe()
	out, outErr := s.cmd.StdoutPipe()
	s.check(errors.Join(inErr, outErr, s.cmd.Start()))
	s.in, s.out = in, json.NewDecoder(bufio.NewReader(out))
	s.send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
}

func (s *rawServer) send(lines string) {
	_, err := io.WriteString(s.in, lines+"\n")
	s.check(err)
}

func (s *rawServer) result() string {
	var answer struct{ Result json.RawMessage }
	for answer.Result == nil { // a notification may come first
		s.check(s.out.Decode(&answer))
	}
	return string(answer.Result)
}

func (s *rawServer) close() {
	if s != nil {
		s.in.Close()
		_ = s.cmd.Wait() // some peers count the end of their input as an error
	}
}
