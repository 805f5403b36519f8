package cpp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// EditProject changes CMake's scripts: a project is a folder that is added, a file is a source of a
// target, and a reference links a folder's target with another's library.
func (e *Ecosystem) EditProject(_ context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	if !isCMake(scope.Root) {
		return project.EditPlan{}, fmt.Errorf("there is no %s in %s. Give a CMake project as project, or change a Makefile with edit", listsFile, e.Shown(scope.Root))
	}
	if !roots.Within(scope.Root, r.Item) {
		return project.EditPlan{}, fmt.Errorf("%s is outside the project in %s", e.Shown(r.Item), e.Shown(scope.Root))
	}
	dir := strings.TrimSuffix(r.Item, string(filepath.Separator)+listsFile)
	switch r.Action {
	case project.AddProject:
		return e.addFolder(scope.Root, dir, r.Template)
	case project.RemoveProject:
		return e.drop(scope.Root, dir, "add_subdirectory")
	case project.AddFile:
		return e.addSource(scope, r.Item)
	case project.RemoveFile:
		return e.drop(scope.Root, r.Item, "add_executable", "add_library", "target_sources", "set", "list")
	}
	return e.link(scope.Dir(), dir, r.Action == project.AddReference)
}

func (s *script) plan(note string, start, end int, with string) project.EditPlan {
	return project.EditPlan{Files: map[string]string{s.path: s.text[:start] + with + s.text[end:]}, Note: note}
}

func (s *script) newline() string {
	if strings.Contains(s.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// below puts a command on a line of its own, under the line that holds an offset.
func (s *script) below(note string, offset int, command string) project.EditPlan {
	at := upTo(s.text, offset, "\r\n", false)
	return s.plan(note, at, at, s.newline()+command)
}

// cut removes some text with the space before it, and its line if nothing else is there.
func (s *script) cut(start, end int) project.EditPlan {
	start = len(strings.TrimRight(s.text[:start], " \t"))
	if rest := strings.TrimLeft(s.text[end:], " \t"); start == 0 || s.text[start-1] == '\n' {
		if after, alone := strings.CutPrefix(strings.TrimPrefix(rest, "\r"), "\n"); alone {
			return s.plan("", start, len(s.text)-len(after), "")
		}
		return s.plan("", start+len(text.Indent(s.text[start:])), len(s.text)-len(rest), "")
	}
	return s.plan("", start, end, "")
}

// spell writes a path as an argument.
func (s *script) spell(path string) string {
	rel, _ := filepath.Rel(filepath.Dir(s.path), path)
	if rel = filepath.ToSlash(rel); strings.ContainsAny(rel, " \t()#\"\\$;[") {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, `;`, `\;`).Replace(rel) + `"`
	}
	return rel
}

func (s *script) means(a argument) string {
	return project.From(filepath.Dir(s.path), strings.NewReplacer(`\"`, `"`, `\$`, `$`, `\;`, `;`, `\ `, ` `).Replace(withoutOwnDir(a.value)))
}

// nearestScript reads the CMakeLists.txt at or above a folder of a project.
func nearestScript(dir string) *script {
	for !isCMake(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return readScript(filepath.Join(dir, listsFile))
}

func (e *Ecosystem) addFolder(root, dir, template string) (project.EditPlan, error) {
	if dir == root || project.IsFile(dir) {
		return project.EditPlan{}, fmt.Errorf("%s is no folder below the project's own", e.Shown(dir))
	}
	s := nearestScript(filepath.Dir(dir))
	after := len(strings.TrimRight(s.text, "\r\n"))
	for _, c := range s.named("add_subdirectory") {
		if len(c.args) > 0 && s.means(c.args[0]) == dir {
			return project.EditPlan{}, nil
		} else if !c.nested {
			after = c.end
		}
	}
	plan := s.below("", after, "add_subdirectory("+s.spell(dir)+")")
	if isCMake(dir) {
		return plan, nil
	}
	name := strings.Map(func(r rune) rune {
		if r < 0x80 && text.IsWordRune(r) {
			return r
		}
		return '_'
	}, filepath.Base(dir))
	unit := name + ".cpp"
	if named := readScript(filepath.Join(root, listsFile)).named("project"); len(named) > 0 && named[0].has("C") && !named[0].has("CXX") {
		unit = name + ".c"
	}
	lists, source := fmt.Sprintf("add_library(%s %s)\ntarget_include_directories(%[1]s PUBLIC .)\n", name, unit), ""
	if template == "program" {
		lists, source = fmt.Sprintf("add_executable(%s %s)\n", name, unit), "int main(void) {\n    return 0;\n}\n"
	} else if template != "" && template != "library" {
		return project.EditPlan{}, fmt.Errorf("there is no template %.40q for CMake. The templates are: library, program", template)
	}
	if plan.Files[filepath.Join(dir, listsFile)] = lists; !project.IsFile(dir, unit) {
		plan.Files[filepath.Join(dir, unit)] = source
	}
	return plan, nil
}

// drop removes a path from the commands that name it, and a command that is there for it alone.
func (e *Ecosystem) drop(root, path string, commands ...string) (project.EditPlan, error) {
	plan := project.EditPlan{Files: map[string]string{}}
	for _, file := range e.scriptsOf(root) {
		s := readScript(file)
		for _, c := range slices.Backward(s.named(commands...)) {
			if at := slices.IndexFunc(c.args, func(a argument) bool { return s.means(a) == path }); at >= 0 && c.name == "add_subdirectory" {
				s.text = s.cut(c.start, c.end).Files[file]
				plan.Files[file] = s.text
			} else if at > 0 {
				s.text = s.cut(c.args[at].start, c.args[at].end).Files[file]
				plan.Files[file] = s.text
			}
		}
	}
	if len(plan.Files) == 0 {
		return plan, fmt.Errorf("no CMake script names %s outright. If a glob or a variable takes it in, change that with edit", e.Shown(path))
	}
	return plan, nil
}

// addSource puts a file beside the source that it is most like: in the same folder, and a test or not.
func (e *Ecosystem) addSource(scope project.Scope, file string) (project.EditPlan, error) {
	s := nearestScript(filepath.Dir(file))
	if scope.Path != scope.Root {
		s = nearestScript(scope.Dir())
	}
	var plan project.EditPlan
	best := -1
	for _, c := range s.named("add_executable", "add_library", "target_sources", "set") {
		for _, a := range c.args[min(1, len(c.args)):] {
			other := s.means(a)
			if other == file && project.IsFile(file) {
				return project.EditPlan{}, nil
			}
			likeness := 0
			for _, alike := range []bool{e.IsTest(other) == e.IsTest(file), filepath.Dir(other) == filepath.Dir(file), c.name == "add_library", !c.nested} {
				if likeness *= 2; alike {
					likeness++
				}
			}
			if other == file {
				plan, best = project.EditPlan{Files: map[string]string{}}, 1<<8
			} else if likeness >= best && isUnit(other) && !strings.Contains(other, "$") {
				note, before := fmt.Sprintf("It is in %s(%s).", c.name, c.word(0)), s.text[strings.LastIndexByte(s.text[:a.start], '\n')+1:a.start]
				if plan, best = s.plan(note, a.end, a.end, " "+s.spell(file)), likeness; before == text.Indent(before) {
					at := a.end
					if eol := upTo(s.text, at, "\r\n", false); eol < c.end {
						at = eol
					}
					plan = s.plan(note, at, at, s.newline()+before+s.spell(file))
				}
			}
		}
	}
	if best < 0 {
		return plan, fmt.Errorf("%s names no source outright, so there is no list to add to. Create the file and change the script with edit", e.Shown(s.path))
	}
	if _, err := os.Stat(file); err != nil {
		plan.Files[file] = ""
	}
	return plan, nil
}

// link makes the first target of one folder use the first library of another, or no longer.
func (e *Ecosystem) link(from, to string, add bool) (project.EditPlan, error) {
	s := readScript(filepath.Join(from, listsFile))
	users := s.declarations()
	libraries := slices.DeleteFunc(readScript(filepath.Join(to, listsFile)).declarations(), func(c command) bool { return c.name != "add_library" })
	switch {
	case len(users) == 0:
		return project.EditPlan{}, fmt.Errorf("%s declares no target. Give the folder of the one that uses the library as project", e.Shown(s.path))
	case len(libraries) == 0 || from == to || strings.Contains(libraries[0].word(0), "$"):
		return project.EditPlan{}, fmt.Errorf("%s is not another folder whose %s names a library outright", e.Shown(to), listsFile)
	}
	user, library, keyword := users[0].word(0), libraries[0].word(0), " PRIVATE "
	isKeyword := func(a argument) bool { return a.value == "PRIVATE" || a.value == "PUBLIC" || a.value == "INTERFACE" }
	for _, c := range s.named("target_link_libraries") {
		at := slices.IndexFunc(c.args, func(a argument) bool { return a.value == library })
		switch {
		case c.word(0) != user:
		case at > 0 && add:
			return project.EditPlan{}, nil
		case at > 0 && len(slices.DeleteFunc(slices.Clone(c.args), isKeyword)) == 2:
			return s.cut(c.start, c.end), nil
		case at > 0:
			return s.cut(c.args[at].start, c.args[at].end), nil
		case !slices.ContainsFunc(c.args, isKeyword): // CMake takes one form for each target
			keyword = " "
		}
	}
	if !add {
		return project.EditPlan{}, fmt.Errorf("%s does not link %s", user, library)
	}
	if users[0].has("INTERFACE") {
		keyword = " INTERFACE "
	}
	return s.below(user+" links "+library+".", users[0].end, "target_link_libraries("+user+keyword+library+")"), nil
}
