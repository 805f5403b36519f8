package bench

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// BenchmarkLaunch times from starting `vise mcp` to the whole answer to tools/list.
func BenchmarkLaunch(b *testing.B) {
	w := visetest.New(b)
	var times samples
	for b.Loop() {
		cmd := w.Command("mcp")
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		answers := bufio.NewReader(out)
		ask := func(messages string) string {
			_, err := io.WriteString(in, messages+"\n")
			answer, readErr := answers.ReadString('\n')
			if err := errors.Join(err, readErr); err != nil {
				b.Fatal(err)
			}
			return answer
		}
		var list string
		times.time(func() {
			if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
				b.Fatal(err)
			}
			ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
			list = ask(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
		})
		if err := errors.Join(in.Close(), cmd.Wait()); err != nil || !strings.Contains(list, `"debug_trace"`) {
			b.Fatalf("%v: %s", err, list)
		}
	}
	times.report(b)
}
