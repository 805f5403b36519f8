//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/visetest"
)

// original is a tool's interface in the server that a dialect stands in for.
type original struct {
	Dialect, Name, Category string
	Required                []string
	Args                    map[string]string // such as "string, enum a|b, default a"
	Returns                 any               // "text", "image", or the fields of its JSON
}

func originals(t *testing.T, name string) map[string]original {
	raw, err := os.ReadFile(filepath.Join("testdata", "dialect", "interfaces.jsonl"))
	must(t, err)
	all := map[string]original{}
	for line := range strings.Lines(string(raw)) {
		var o original
		if must(t, json.Unmarshal([]byte(line), &o)); o.Dialect == name {
			all[o.Name] = o
		}
	}
	return all
}

// dialectScenarios say which tools each exercises, by category or by name. One fails unless each of those has
// succeeded in it, and its answers have had, between them, every field of the original.
var dialectScenarios = []struct {
	name, dialect, covers string
	run                   func(*testing.T, *tally)
}{
	{"code", dialect.VS, "execute_command get_status get_help Editor EditPreview Navigation Output Build Test", codeInVS},
	{"solution", dialect.VS, "Solution Project SolutionExplorer NuGet", solutionInVS},
	{"debugger", dialect.VS, "debug_start debug_start_without_debugging debug_stop debug_restart debug_break debug_continue debug_step debug_get_callstack " +
		"debug_get_locals debug_get_threads debug_get_mode debug_evaluate Breakpoint Watch Thread Immediate Exception Parallel Console Diagnostics", debuggerInVS},
	{"native", dialect.VS, "debug_attach Process Module Register Memory", nativeInVS},
	{"desktop", dialect.VS, "UI focus_guard_get focus_guard_set focus_guard_audit_read focus_guard_audit_clear", desktopInVS},
	{"chromium", dialect.VS, "Web", webInVS("chromium")},
	{"firefox", dialect.VS, "Web", webInVS("firefox")},
	{"preview", dialect.AXSG, "workspace preview", previewInAXSG},
	{"runtime", dialect.AXSG, "runtime", runtimeInAXSG},
	{"files", dialect.VSC, "Files", filesInVSC},
}

func TestDialectScenarios(t *testing.T) {
	t.Parallel()
	for _, s := range dialectScenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			seen := &tally{dialect: s.dialect, fields: map[string]map[string]bool{}}
			s.run(t, seen)
			known := originals(t, s.dialect)
			for _, name := range coveredBy(s.dialect, s.covers) {
				if seen.fields[name] == nil {
					t.Errorf("%s has not been called with success", name)
				}
				fields, _ := known[name].Returns.([]any)
				for _, field := range fields {
					if !seen.fields[name][field.(string)] {
						t.Errorf("no answer of %s has had the field %s", name, field)
					}
				}
			}
		})
	}
}

func coveredBy(name, covers string) (names []string) {
	for _, tool := range dialect.EveryTool() {
		if words := strings.Fields(covers); tool.Dialect == name && (slices.Contains(words, tool.Name) || slices.Contains(words, tool.Group)) {
			names = append(names, tool.Name)
		}
	}
	return names
}

func TestEveryDialectToolHasAScenario(t *testing.T) {
	covered := map[string]bool{}
	for _, s := range dialectScenarios {
		for _, name := range coveredBy(s.dialect, s.covers) {
			covered[s.dialect+"/"+name] = true
		}
	}
	for _, tool := range dialect.EveryTool() {
		if !covered[tool.FullName()] {
			t.Errorf("%s is in no scenario", tool.FullName())
		}
	}
}

func toolsOf(t *testing.T, c *visetest.Client) map[string]*mcp.Tool {
	listed := map[string]*mcp.Tool{}
	for tool, err := range c.Session.Tools(t.Context(), nil) {
		must(t, err)
		listed[tool.Name] = tool
	}
	return listed
}

func TestDialectsDeclareWhatTheOriginalsDo(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	for name, count := range map[string]int{dialect.VS: 118, dialect.VSC: 5, dialect.AXSG: 10} {
		known, listed := originals(t, name), toolsOf(t, w.Connect("--dialect", name))
		if len(known) != count || !slices.Equal(slices.Sorted(maps.Keys(known)), slices.Sorted(maps.Keys(listed))) {
			t.Fatalf("%s lists %v", name, slices.Sorted(maps.Keys(listed)))
		}
		for _, tool := range listed {
			schema, want := tool.InputSchema.(map[string]any), known[tool.Name]
			checkPlainSchema(t, tool.Name, schema)
			args := map[string]string{}
			for arg, property := range schema["properties"].(map[string]any) {
				p := property.(map[string]any)
				if args[arg] = p["type"].(string); p["enum"] != nil {
					args[arg] += ", enum " + strings.ReplaceAll(strings.Trim(fmt.Sprint(p["enum"]), "[]"), " ", "|")
				}
				if p["default"] != nil {
					args[arg] += fmt.Sprint(", default ", p["default"])
				}
			}
			var required []string
			for _, arg := range append([]any{}, anyList(schema["required"])...) {
				required = append(required, arg.(string))
			}
			if slices.Sort(required); !maps.Equal(args, want.Args) || !slices.Equal(required, slices.Sorted(slices.Values(want.Required))) || tool.Description == "" {
				t.Errorf("%s takes %v and requires %v, want %v and %v", tool.Name, args, required, want.Args, want.Required)
			}
		}
	}
	known := originals(t, dialect.VS)
	for _, tool := range dialect.EveryTool() {
		if tool.Dialect == dialect.VS && tool.Group != known[tool.Name].Category {
			t.Errorf("%s is in %s", tool.Name, tool.Group)
		}
	}
	if servers := w.Servers(); len(servers) > 0 {
		t.Errorf("a list of tools has started %v", servers)
	}
}

func anyList(value any) []any {
	list, _ := value.([]any)
	return list
}

func TestPresetsAndCategoriesChooseTheTools(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("go.mod", "module shop\n")
	const core = "General Solution Project Build Editor EditPreview Output Navigation NuGet SolutionExplorer Test"
	const debug = "Debugger Breakpoint Watch Thread Process Immediate Module Register Exception Memory Parallel Diagnostics Console"
	for words, categories := range map[string]string{
		"CORE": core, "debug": debug, "Web,ui": "Web UI", "nuget, WATCH": "NuGet Watch", "all": core + " " + debug + " Web UI", "nonsense": "", "core,nonsense": core,
	} {
		var want []string
		for name, o := range originals(t, dialect.VS) {
			if slices.Contains(strings.Fields(categories), o.Category) {
				want = append(want, name)
			}
		}
		slices.Sort(want)
		c := speak(t, w, &tally{dialect: dialect.VS}, "--tools", words)
		if listed := slices.Sorted(maps.Keys(toolsOf(t, c.Client))); !slices.Equal(listed, want) {
			t.Errorf("--tools %s lists %v", words, listed)
		}
		help := c.json("get_help", nil, "totalTools="+strconv.Itoa(len(want))) // which can be called though it is not listed
		if helped := slices.Sorted(slices.Values(strings.Fields(help.at("categories.*.tools.*.name")))); !slices.Equal(helped, want) {
			t.Errorf("with --tools %s, get_help has %v", words, helped)
		}
		if hint := c.Session.InitializeResult().Instructions; strings.Contains(hint, "nonsense") != strings.Contains(words, "nonsense") {
			t.Errorf("with --tools %s, the instructions are: %s", words, hint)
		}
	}
}

// tally records the tools that have succeeded, and the fields of their answers.
type tally struct {
	dialect string
	fields  map[string]map[string]bool
}

// speaker is a client of a dialect.
type speaker struct {
	*visetest.Client
	t    *testing.T
	seen *tally
}

func speak(t *testing.T, w *visetest.Workspace, seen *tally, flags ...string) speaker {
	if seen.fields == nil {
		seen.fields = map[string]map[string]bool{}
	}
	return speaker{w.Connect(append([]string{"--dialect", seen.dialect}, flags...)...), t, seen}
}

// pairs reads key, value, key, value.
func pairs(list ...any) visetest.Args {
	args := visetest.Args{}
	for pair := range slices.Chunk(list, 2) {
		args[pair[0].(string)] = pair[1]
	}
	return args
}

func (s speaker) result(tool string, args visetest.Args) *mcp.CallToolResult {
	s.t.Helper()
	result, err := s.Session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil || result.IsError {
		s.t.Fatalf("%s %v: %v %s", tool, args, err, visetest.Text(cmpResult(result)))
	}
	if s.seen.fields[tool] == nil {
		s.seen.fields[tool] = map[string]bool{}
	}
	return result
}

func cmpResult(result *mcp.CallToolResult) *mcp.CallToolResult {
	if result == nil {
		return new(mcp.CallToolResult)
	}
	return result
}

// text calls a tool whose answer must match each pattern.
func (s speaker) text(tool string, args visetest.Args, patterns ...string) string {
	s.t.Helper()
	answer := s.result(tool, args).Content[0].(*mcp.TextContent).Text
	visetest.Match(s.t, answer, patterns...)
	return answer
}

// answer is decoded JSON.
type answer struct{ value any }

// json calls a tool whose answer must pass each check: "path=value", or "path~pattern".
func (s speaker) json(tool string, args visetest.Args, checks ...string) answer {
	s.t.Helper()
	raw := s.text(tool, args)
	a := decoded(s.t, raw, checks...)
	for _, item := range append(anyList(a.value), a.value) {
		fields, _ := item.(map[string]any)
		for field := range fields {
			s.seen.fields[tool][field] = true
		}
	}
	return a
}

func decoded(t *testing.T, raw string, checks ...string) (a answer) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(raw))
	if decoder.UseNumber(); decoder.Decode(&a.value) != nil {
		t.Fatalf("this is not JSON: %s", raw)
	}
	for _, check := range checks {
		at := strings.IndexAny(check, "=~")
		if got, want := a.at(check[:at]), check[at+1:]; check[at] == '=' && got != want || check[at] == '~' && !matchesAnywhere(want, got) {
			t.Fatalf("%s is %q, want %s in:\n%s", check[:at], got, check[at:], raw)
		}
	}
	return a
}

func matchesAnywhere(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// at follows a path such as "errors.0.line". A * takes every item, and a key:value those that have it. Several values have spaces between them.
func (a answer) at(path string) string {
	values := []any{a.value}
	for step := range strings.SplitSeq(path, ".") {
		var next []any
		for _, value := range values {
			if fields, ok := value.(map[string]any); ok {
				next = append(next, fields[step])
			}
			for i, item := range anyList(value) {
				key, wanted, picks := strings.Cut(step, ":")
				if step == "*" || step == strconv.Itoa(i) || picks && (answer{item}).at(key) == wanted {
					next = append(next, item)
				}
			}
		}
		values = next
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, " ")
}

func (a answer) number(path string) int {
	n, _ := strconv.Atoi(a.at(path))
	return n
}

// await repeats a call that only reads until its answer matches.
func (s speaker) await(tool string, args visetest.Args, pattern string) {
	s.t.Helper()
	visetest.Eventually(s.t, pattern+" from "+tool, func() bool {
		answer, _ := s.Call(tool, args)
		return matchesAnywhere(pattern, answer)
	})
}

func fileIs(t *testing.T, w *visetest.Workspace, name, want string) {
	t.Helper()
	if got := w.Read(name); got != want {
		t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func isThere(w *visetest.Workspace, name string) bool {
	_, err := os.Stat(w.Path(name))
	return err == nil
}
