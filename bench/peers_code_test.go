package bench

import (
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// references asks either server for those of cobra's Command.Find.
func references(w *visetest.Workspace, c *visetest.Client, server string) []string {
	if server == vise {
		return []string{c.OK("navigate", args{"target": "Command.Find", "to": "references", "wait": cold}, `has 11 references\.`, `completions\.go`)}
	}
	return []string{c.OK("go_symbol_references", args{"file": w.Path("command.go"), "symbol": "Command.Find"}, `completions\.go`)}
}

func referencesSides(b *testing.B) []side {
	w := visetest.New(b)
	w.CopyCobra()
	c, peer := connect(b, w, vise), connect(b, w, gopls)
	b.Logf("grep -n gives the same lines in %d tokens", visetest.Tokens(b, output(b, w, "sh", "-c", `grep -n '\.Find(' *.go`)))
	return []side{
		{name: vise, do: func() []string { return references(w, c, vise) }, roots: ownProcesses(w, c)},
		{name: gopls, do: func() []string { return references(w, peer, gopls) }, roots: processes(peer)},
	}
}

// firstAnswerSides start a client for each question. Vise's workspace server stays warm, and the peer has none to keep.
func firstAnswerSides(b *testing.B) (sides []side) {
	w := visetest.New(b)
	w.CopyCobra()
	for _, server := range []string{vise, gopls} {
		cmd := command(b, w, server)
		var c *visetest.Client
		sides = append(sides, side{
			name: server,
			do: func() []string {
				c = dial(b, cmd)
				return references(w, c, server)
			},
			roots: func() []int {
				if server == vise {
					return ownProcesses(w, c)()
				}
				return processes(c)()
			},
			reset: func() {
				c.Session.Close()
				cmd = command(b, w, server)
			},
		})
	}
	return sides
}
