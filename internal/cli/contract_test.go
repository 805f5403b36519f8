package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/tools"
)

var update = flag.Bool("update", false, "add what is new to the contract")

// contract has a line for each fact on which a program may rely.
type contract []string

func (c *contract) add(format string, args ...any) { *c = append(*c, fmt.Sprintf(format, args...)) }

// An argument that may be left out has a line of its own for that, so that requiring it takes a line away.
func (c *contract) addArgs(of string, args []dispatch.Arg) {
	for _, a := range args {
		name, kind := of+"."+a.Name, a.Type
		if a.List {
			kind = "list of " + kind
		}
		if c.add("%s is %s", name, kind); a.Required {
			c.add("%s is required", name)
		} else {
			c.add("%s", strings.TrimSpace(name+" is optional "+a.Default))
		}
		for _, value := range a.Enum {
			c.add("%s takes %s", name, value)
		}
		c.addArgs(name, a.Fields)
	}
}

// addFields names fields by their paths, so that a type can be renamed. It does not go into a type within itself.
func (c *contract) addFields(of string, t reflect.Type, within []reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	} else if t.Kind() == reflect.Interface { // the tool has a result for each thing that it shows
		return
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		inner, kind := field.Type, ""
		for ; inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice && inner != reflect.TypeFor[json.RawMessage](); inner = inner.Elem() {
			if inner.Kind() == reflect.Slice {
				kind += "list of "
			}
		}
		if c.add("%s.%s is %s%s", of, name, kind, inner.Kind()); inner.Kind() == reflect.Struct && !slices.Contains(within, inner) {
			c.addFields(of+"."+name, inner, append(slices.Clone(within), inner))
		}
	}
}

func (c *contract) addExported(t *testing.T, pattern string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || !f.Name.IsExported() {
				continue
			}
			owner := ""
			if f.Recv != nil {
				owner = strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") + "."
			}
			if owner == "" || ast.IsExported(owner) {
				c.add("go %s.%s%s is %s", file.Name, owner, f.Name, types.ExprString(f.Type))
			}
		}
	}
}

func present(t *testing.T) (c contract) {
	for _, tool := range tools.All {
		c.add("tool %s needs %s", tool.Name, tool.Effect)
		c.addArgs("tool "+tool.Name, tool.Args())
		c.addFields("result "+tool.Name, tool.Result, nil)
	}
	for _, d := range dialect.All() {
		for _, tool := range d.Tools() {
			c.add("tool %s/%s needs %s", d.Name, tool.Name, tool.Effect)
			c.addArgs("tool "+d.Name+"/"+tool.Name, tool.Args())
		}
	}
	for _, uri := range append(live.Fixed(), live.CurrentPreview) {
		c.add("resource %s", uri)
	}
	for _, command := range kong.Must(new(commands)).Model.Children {
		c.add("command %s", command.Name)
		for _, f := range command.Flags {
			c.add("command %s --%s", command.Name, f.Name)
		}
	}
	c.addExported(t, "../../apphost/*.go")
	// A format's number may rise, once the test that opens the old one shows its migration.
	sources, _ := filepath.Glob("../*/*.go")
	for _, path := range sources {
		source, _ := os.ReadFile(path)
		for _, format := range regexp.MustCompile(`(?m)^const (\w+Format) = (\d+)$`).FindAllSubmatch(source, -1) {
			latest, _ := strconv.Atoi(string(format[2]))
			for version := 1; version <= latest; version++ {
				c.add("format %s.%s %d", filepath.Base(filepath.Dir(path)), format[1], version)
			}
		}
	}
	slices.Sort(c)
	return slices.Compact(c)
}

// breaks lists what is gone, and each required argument that is new to something that was there.
func (c contract) breaks(recorded contract) (all []string) {
	for _, line := range recorded {
		if !slices.Contains(c, line) && !strings.HasSuffix(line, " is required") {
			all = append(all, "gone: "+line)
		}
	}
	for _, line := range c {
		name, required := strings.CutSuffix(line, " is required")
		if !required || slices.Contains(recorded, line) {
			continue
		}
		owner := name[:strings.LastIndexByte(name, '.')]
		if slices.ContainsFunc(recorded, func(old string) bool { return strings.HasPrefix(old, owner+" ") }) {
			all = append(all, "new: "+line)
		}
	}
	return all
}

// pack puts the facts about the parts of one thing on one line: "tool edit.|preview is boolean|test is boolean".
func (c contract) pack() string {
	parts := map[string]string{}
	for _, line := range c {
		kind, rest, _ := strings.Cut(line, " ")
		name, _, _ := strings.Cut(rest, " ")
		owner := line[:len(kind)+2+strings.LastIndexByte(name, '.')]
		parts[owner] += "|" + line[len(owner):]
	}
	var text strings.Builder
	for _, owner := range slices.Sorted(maps.Keys(parts)) {
		text.WriteString(owner + parts[owner] + "\n")
	}
	return text.String()
}

func unpack(text string) (c contract) {
	for line := range strings.Lines(text) {
		parts := strings.Split(strings.TrimRight(line, "\r\n"), "|")
		for _, part := range parts[1:] {
			c = append(c, parts[0]+part)
		}
	}
	return c
}

func TestTheContractHolds(t *testing.T) {
	const path = "testdata/contract.txt"
	raw, _ := os.ReadFile(path)
	now := present(t)
	if broken := now.breaks(unpack(string(raw))); broken != nil {
		t.Fatalf("this would break programs that were written against a release:\n%s", strings.Join(broken, "\n"))
	}
	want := now.pack()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if strings.ReplaceAll(string(raw), "\r", "") != want {
		t.Error("the contract has grown. Run: go generate ./internal/cli")
	}
}

func TestWhatBreaksAContract(t *testing.T) {
	recorded := contract{"tool a needs read", "tool a.x is optional", "tool a.x is string", "tool a.y is required", "tool a.y is string"}
	for change, want := range map[[2]string]int{
		{"tool a.y is required", "tool a.y is optional"}: 0, {"", "tool a.z is optional"}: 0, {"", "tool b.z is required"}: 0,
		{"tool a.x is optional", "tool a.x is required"}: 2, {"", "tool a.z is required"}: 1, {"tool a.x is string", "tool a.x is integer"}: 1,
	} {
		now := append(slices.DeleteFunc(slices.Clone(recorded), func(line string) bool { return line == change[0] }), change[1])
		if broken := now.breaks(recorded); len(broken) != want {
			t.Errorf("%q gives %q", change, broken)
		}
	}
}
