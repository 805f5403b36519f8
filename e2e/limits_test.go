//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// peakMegabytes gives the most memory that a process has ever had resident.
func peakMegabytes(w *visetest.Workspace, pid int) int {
	kilobytes, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(w.Read(fmt.Sprintf("/proc/%d/status", pid)))[1])
	return kilobytes >> 10
}

// doublingPreset has variables of which each holds the next twice, and some other fields.
func doublingPreset(levels int, fields string) string {
	var variables strings.Builder
	for i := range levels {
		fmt.Fprintf(&variables, `"V%d": "$env{V%d}$env{V%[2]d}",`, i, i+1)
	}
	return `{"version": 3, "configurePresets": [{"name": "a", "environment": {` + variables.String() + `}, ` + fields + `}]}`
}

// TestInputPastALimitIsRefusedUnderAMemoryCap gives one server input that is far past each limit.
func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	visetest.NeedsCommand(t, "cargo")
	capMegabytes := 384
	if os.Getenv("VISE_TEST_RACE") != "" {
		capMegabytes *= 4 // the race detector shadows each byte several times
	}
	w := withNote(t)
	w.Write("native/CMakeLists.txt", "project(native)\n")
	c := w.Connect("--allow", "run")
	c.OK("status", nil)
	server := w.ServerPid()
	deep := func(opening string, size int) string { return strings.Repeat(opening, size/len(opening)) }
	const mb = 1 << 20
	type args = visetest.Args
	for _, one := range []struct {
		file, content string // the file is there for this call alone
		tool          string
		args          args
		answer        string
	}{
		{"huge.txt", "", "read", args{"target": "huge.txt"}, `limit of 32 MB`},
		{"huge.txt", "", "edit", args{"target": "huge.txt", "old": "a", "new": "b"}, `limit of 32 MB`},
		{"large.txt", deep("a\n", 33*mb), "search", args{"query": "a"}, `not searched: large.txt .*limit of 32 MB`},
		{"huge.md", "", "preview", args{"path": "huge.md"}, `limit of`},
		{"package.json", "", "projects", args{}, `limit of 32 MB`},
		{".vscode/tasks.json", "", "projects", args{"show": "tasks"}, `limit of`},
		{"vise.toml", "", "status", args{}, `limit of`},
		{"many.txt", deep("a\n", 8*mb), "search", args{"query": "a", "path": "many.txt"}, `4194304 matching lines`},
		{"many.txt", deep("a\n", 8*mb), "edit", args{"target": "many.txt", "old": "a", "new": "b", "all": true}, `100000`},
		{"", "", "read", args{"target": strings.Fields(deep("a ", 2*mb))}, `1000`},
		{"", "", "search", args{"query": deep("(", mb), "kind": "regex"}, `regex|regular`},
		{"", "", "search", args{"query": "a", "glob": deep("{a,b}", 100) + "c"}, `limit of`},
		{"", "", "search", args{"query": "a", "glob": deep("{", 4*mb) + deep("}", 4*mb)}, `limit of`},
		{"", "", "search", args{"query": "a", "glob": deep("{,}", 120) + "[{]"}, `limit of`},
		{"", "", "edit", args{"target": deep("{a,b}", 100) + "*", "old": "a", "new": "b"}, `limit of`},
		{"package.json", deep("[", 16*mb), "projects", args{}, `limit of 200 levels`},
		{".vscode/tasks.json", deep("[", mb-1), "projects", args{"show": "tasks"}, `limit of 200 levels`},
		{"a.slnf", deep(`{"a":`, 16*mb), "projects", args{}, `limit of 200 levels`},
		{"a.slnf", `{"solution": {"path": "` + deep("a/", mb) + `a.sln"}}`, "projects", args{}, `Partial`},
		{"native/CMakePresets.json", doublingPreset(60, ""), "projects", args{"project": "native"}, `limit of 1 MB`},
		{"native/CMakePresets.json", doublingPreset(8, `"binaryDir": "`+deep("$env{V0}", 4000)+`"`), "projects", args{"project": "native"}, `limit of 1 MB`},
		{"a.csproj", deep("<Project>", 16*mb), "projects", args{"project": "a.csproj"}, `200`},
		{"pom.xml", deep("<project>", 16*mb), "projects", args{}, `200`},
		{"Cargo.toml", "a = " + deep("[", 16*mb), "projects", args{}, `recurs`},
		{"a.trx", "<TestRun>" + deep("<a>", mb), "test", args{"results": "a.trx"}, `limit of 200`},
		{"a.xml", deep("<testsuite>", mb), "test", args{"results": "a.xml"}, `limit of 200`},
		{"", "", "app_call", args{"name": "a", "arguments": deep("[", 8*mb)}, `one JSON object`},
		{"", "", "preview", args{"path": "a.gohtml", "text": "a", "data": deep("[", mb)}, `limit of 200 levels`},
		{"", "", "preview", args{"path": "a.gohtml", "text": deep("{{if 1}}", mb)}, `16 MB of stack`},
		{"", "", "preview", args{"path": "a.gohtml", "text": `{{if 1}}{{with 1}}{{if 1}}{{with 1}}{{template "a.gohtml"}}` + deep("{{end}}", 28)}, `uses itself without end`},
		{"", "", "preview", args{"path": "a.gohtml", "text": "{{range 1000000000000}}{{end}}"}, `limit of 10s`},
		{"", "", "preview", args{"path": "a.md", "text": deep(">", mb/2)}, `200 levels`},
		{"", "", "preview", args{"path": "a.svg", "text": `<svg xmlns="http://www.w3.org/2000/svg">` + deep("<g>", mb)}, `200 levels`},
	} {
		if one.file != "" {
			w.Write(one.file, one.content)
		}
		if one.file != "" && one.content == "" { // 64 GB, none of it on disk
			if err := os.Truncate(w.Path(one.file), 64<<30); err != nil {
				t.Fatal(err)
			}
		}
		answer, _ := c.Call(one.tool, patient(one.args))
		if !regexp.MustCompile(one.answer).MatchString(answer) {
			t.Errorf("%s of %q: no match for `%s` in %.300s", one.tool, one.file, one.answer, answer)
		}
		if w.ServerPid() != server {
			t.Fatalf("%s of %q has ended the server", one.tool, one.file)
		}
		if peak := max(peakMegabytes(w, server), peakMegabytes(w, c.Pid)); peak > capMegabytes {
			t.Fatalf("%s of %q has taken %d MB", one.tool, one.file, peak)
		}
		if one.file != "" {
			_ = os.Remove(w.Path(one.file))
		}
	}
}

// TestARenderEndsAtItsLimitOfMemory runs the command by itself, since on a busy machine a preview's limit of time comes first.
func TestARenderEndsAtItsLimitOfMemory(t *testing.T) {
	cmd := visetest.New(t).Command("render")
	cmd.Stdin = strings.NewReader(`{"Name": "a.gohtml", "Text": "{{$x := 1}}{{range 31}}{{$x = print $x $x}}{{end}}"}`)
	printed, _ := cmd.CombinedOutput()
	visetest.Match(t, string(printed), `the heap is past its limit`)
}
