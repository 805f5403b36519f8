//go:build linux

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/visetest"
)

func TestChoosingAmongServers(t *testing.T) {
	t.Parallel()
	w := visetest.New(t).WithEnv("CLAUDE_PROJECT_DIR=")
	for _, solution := range []string{"one/One", "outer/Outer", "outer/inner/Inner", "twins/A", "twins/B"} {
		dir, _ := filepath.Split(solution)
		w.Write(dir+".git/HEAD", "")
		w.Write(solution+".slnx", `<Solution><Project Path="P/P.csproj" /></Solution>`)
		w.Write(dir+"P/P.csproj", `<Project Sdk="Microsoft.NET.Sdk" />`)
		w.Write(dir+"P/P.cs", "class P {}")
	}
	w.Write("plain/go.mod", "module plain\n")
	w.Write("plain/a.go", "package plain\n")
	serve := func(dir string) int {
		w.Run("call", "status", "topic=help", "--workspace", dir)
		for _, s := range w.Servers() {
			if s.Workspace == w.Path(dir) {
				return s.Pid
			}
		}
		t.Fatalf("%s has no server", dir)
		return 0
	}
	from := func(dir, hint string, flags ...string) speaker {
		t.Helper()
		c := speak(t, w.In(dir), &tally{dialect: dialect.VS}, flags...)
		_, said, _ := strings.Cut(c.Session.InitializeResult().Instructions, "by category.")
		if hint == "" && said != "" || len(toolsOf(t, c.Client)) != 118 {
			t.Fatalf("from %s, the list is short or the hint is: %s", dir, said)
		}
		visetest.Match(t, said, hint)
		return c
	}
	reaches := func(c speaker, solution string) {
		t.Helper()
		c.json("get_status", nil, "solution.path="+w.Path(solution))
	}

	// With nothing to go by and no server, each call looks again.
	lost := from("nowhere", `no workspace server is running`)
	lost.Fails("get_status", nil, `no workspace server is running`)
	one := serve("one")
	reaches(lost, "one/One.slnx")
	serve("plain")
	reaches(lost, "one/One.slnx")
	reaches(from("nowhere", `the most recent server: process \d+, for .*/plain\.$`), "plain")

	reaches(from("one/P", ""), "one/One.slnx")
	serve("twins")
	reaches(from("plain/sub", ""), "plain")

	// Of several, none is open, then one, then both.
	const deep = "outer/inner/P"
	asking := from(deep, `^Several solutions are here, and none is open: .*Inner.slnx, .*Outer.slnx. Ask the user`)
	asking.Fails("build_solution", nil, `none is open`)
	asking.text("solution_open", pairs("path", "../../Outer.slnx"))
	reaches(asking, "outer/Outer.slnx")
	reaches(from(deep, ""), "outer/Outer.slnx")
	serve("outer/inner")
	reaches(from(deep, `the nearest, .*Inner.slnx. The others: .*Outer.slnx`), "outer/inner/Inner.slnx")

	// Two clients keep their own solutions in one server.
	from("twins", `none is open`)
	b := from("one", "", "--sln", "../twins/B.slnx")
	reaches(b, "twins/B.slnx")
	reaches(from("twins", ""), "twins/B.slnx")
	reaches(from("one", "", "--sln", w.Path("twins/A.slnx")), "twins/A.slnx")
	reaches(b, "twins/B.slnx")
	from("one", `--sln cannot be used`, "--sln", "None.sln").Fails("get_status", nil, `None.sln`)

	pid := strconv.Itoa(one)
	byPid := from(deep, "", "--pid", pid)
	reaches(byPid, "one/One.slnx")
	reaches(from(deep, "", "--pid", pid, "--sln", w.Path("one/One.slnx")), "one/One.slnx")
	from(deep, `disagree`, "--pid", pid, "--sln", w.Path("twins/A.slnx")).Fails("get_status", nil, `disagree`)
	w.In(deep).Connect("--pid", pid).OK("status", nil, w.Path("one")+`\b`)

	visetest.Signal(t, one, syscall.SIGKILL)
	visetest.Eventually(t, "the server's end", func() bool {
		return !slices.ContainsFunc(w.Servers(), func(s daemon.Record) bool { return s.Pid == one })
	})
	from(deep, `^No workspace server has the process id`, "--pid", pid).Fails("get_status", nil, fmt.Sprintf(`Running: .*%d \(`, serve("plain")))
	restarted := byPid.result("get_status", nil)
	decoded(t, restarted.Content[0].(*mcp.TextContent).Text, "solution.name=One.slnx")
	visetest.Match(t, restarted.Content[1].(*mcp.TextContent).Text, `restart`)
}
