// Package demo plays the main job on a copy of a sample, as a real MCP client of this same binary.
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/examples"
	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
)

const language = "go"

// step is one call, and a pattern that its answer must match for the story to be true.
type step struct{ why, tool, args, want string }

// The long waits cover a first build, which compiles Go's own library.
var story = []step{
	{
		"Score should give 25 for the rounds 5, 3, 0, 4, 2, 0, 6. Does its test pass?",
		"test", `{"wait":600}`, `(?s)1 failed.*Score = 61, want 25`,
	},
	{
		"No. One call runs that test under the debugger, and shows what each round does.",
		"debug_trace", `{"test":"TestScore","target":"Score","wait":600}`, `(?s)points=0;[^\n]*\(combo=2 total=11\).*returns 61`,
	},
	{
		"A round of 0 leaves combo as it was, where it should reset it. The edit's answer says whether anything broke.",
		"edit", `{"target":"Score","old":"combo++","new":"combo++\n\t\t} else {\n\t\t\tcombo = 0","wait":600}`, `^Applied.*: 0 new errors`,
	},
	{"Now the test again.", "test", `{"wait":600}`, `^Tests OK: 1 passed`},
}

// Play installs the back ends that are missing, and plays the story. Nothing else of it stays.
func Play(ctx context.Context, out io.Writer) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	temporary, err := os.MkdirTemp("", "vise-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	root, err := filepath.EvalSymlinks(temporary)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir.Workspace(root))
	if err := examples.WriteScoring(language, root); err != nil {
		return err
	}
	if err := install(ctx, out, &backend.Finder{Home: dir, Workspace: root}); err != nil {
		return err
	}

	self, err := os.Executable()
	if err != nil {
		return err
	}
	server, err := proc.Start(proc.Spec{
		Command: []string{self, "mcp", "--allow", "run", "--in-process", "--workspace", root},
		// The user's own go.work, if the environment names one, does not list the sample.
		Env:   caller.Env(os.Environ()).With("GOWORK=off"),
		Pipes: true, Grace: 10 * time.Second,
	})
	if err != nil {
		return err
	}
	defer server.Stop()
	client := mcp.NewClient(&mcp.Implementation{Name: "vise demo", Version: daemon.Version()}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: server.Stdout, Writer: server.Stdin}, nil)
	if err != nil {
		return fmt.Errorf("could not connect to vise mcp: %w\n%s", err, server.Log.Tail(5))
	}
	defer session.Close()

	fmt.Fprintf(out, "This is an MCP client of `vise mcp --allow run`, on a temporary copy of examples/scoring/%s.\n", language)
	for _, s := range story {
		if err := s.play(ctx, out, session); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nFound, proved, fixed and verified in four calls. To give an agent these tools, add `vise mcp --allow run` to its MCP servers.")
	return nil
}

func install(ctx context.Context, out io.Writer, finder *backend.Finder) error {
	ctx = caller.WithProgress(caller.With(ctx, caller.Local("demo")), func(doing string) { fmt.Fprintf(out, "(%s)\n", doing) })
	l := finder.Table().Language[language]
	if _, err := finder.Toolchain(ctx, l, finder.Workspace); err != nil {
		return err
	}
	return finder.Ensure(ctx, finder.Workspace, l.Needs...)
}

func (s step) play(ctx context.Context, out io.Writer, session *mcp.ClientSession) error {
	fmt.Fprintf(out, "\n# %s\n> %s %s\n", s.why, s.tool, s.args)
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: s.tool, Arguments: json.RawMessage(s.args)})
	if err != nil {
		return err
	}
	var answer string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			answer += text.Text
		}
	}
	fmt.Fprintln(out, answer)
	if result.IsError || !regexp.MustCompile(s.want).MatchString(answer) {
		return fmt.Errorf("the demo stops here: that is not the answer that %s should give", s.tool)
	}
	return nil
}
