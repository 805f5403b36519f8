package rust

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/tomldoc"
	"github.com/vise-ide/vise/internal/text"
)

// EditProject changes a workspace's members, a package's path dependencies, or the modules that a file declares.
func (e *Ecosystem) EditProject(ctx context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	dir := project.FolderOf(r.Item, manifestFile)
	switch r.Action {
	case project.AddFile, project.RemoveFile:
		return e.editModule(r.Item, r.Action == project.AddFile)
	case project.AddProject, project.RemoveProject:
		return e.editMembers(scope.Root, dir, r)
	}
	c, err := e.one(ctx, scope)
	if err != nil {
		return project.EditPlan{}, err
	}
	var used manifest
	if err := tomldoc.Read(filepath.Join(dir, manifestFile), &used); err != nil || used.Package.Name == "" || dir == c.dir() {
		return project.EditPlan{}, cmp.Or(err, fmt.Errorf("%s is no other package", e.Shown(dir)))
	}
	content := files.Text(c.Manifest)
	at := slices.IndexFunc(c.Dependencies, func(d dependency) bool { return d.Path == dir })
	if r.Action == project.AddReference && at < 0 {
		content, err = tomldoc.Set(content, "dependencies", used.Package.Name, "{ path = "+tomldoc.Quote(project.Slashed(c.dir(), dir))+" }")
	} else if r.Action == project.RemoveReference && at >= 0 {
		d := c.Dependencies[at]
		content, err = tomldoc.Delete(content, strings.TrimPrefix(d.Kind+"-dependencies", "-"), cmp.Or(d.Rename, d.Name))
	}
	return project.EditPlan{Files: map[string]string{c.Manifest: content}}, err
}

func (e *Ecosystem) editMembers(root, dir string, r project.EditRequest) (plan project.EditPlan, err error) {
	file, member := filepath.Join(root, manifestFile), project.Slashed(root, dir)
	plan.Files = map[string]string{}
	if r.Action == project.AddProject && !project.IsFile(dir, manifestFile) {
		source, ok := map[string][2]string{"": {"lib.rs"}, "lib": {"lib.rs"}, "bin": {"main.rs", "fn main() {}\n"}}[r.Template]
		if !ok {
			return plan, fmt.Errorf("the templates for Rust are lib and bin, and not %.60q", r.Template)
		}
		if !project.IsFile(dir, "src", source[0]) {
			plan.Files[filepath.Join(dir, "src", source[0])] = source[1]
		}
		name := regexp.MustCompile(`[^\w-]+`).ReplaceAllString(filepath.Base(dir), "-")
		plan.Files[filepath.Join(dir, manifestFile)] = fmt.Sprintf("[package]\nname = %q\nversion = \"0.1.0\"\nedition = \"2021\"\n", name)
	}
	if dir == root {
		return plan, nil
	}
	var now manifest
	if err := tomldoc.Read(file, &now); err != nil {
		return plan, err
	}
	// A package in a workspace's folder must be either a member or excluded.
	from, to, content := "exclude", "members", files.Text(file)
	if r.Action == project.RemoveProject {
		from, to = to, from
	}
	same := func(entry string) bool { return project.From(root, entry) == dir }
	content, err = tomldoc.Drop(content, "workspace", from, same)
	covers := func(pattern string) bool { ok, _ := filepath.Match(project.From(root, pattern), dir); return ok }
	if err == nil && (r.Action == project.RemoveProject || now.Workspace == nil || !slices.ContainsFunc(now.Workspace.Members, covers)) {
		content, err = tomldoc.Put(content, "workspace", to, member, same)
	}
	plan.Files[file] = content
	return plan, err
}

// editModule declares a file as a module of the one above it, or takes that declaration out.
func (e *Ecosystem) editModule(path string, add bool) (project.EditPlan, error) {
	dir, name := filepath.Dir(path), strings.TrimSuffix(filepath.Base(path), ".rs")
	if name == "mod" {
		dir, name = filepath.Dir(dir), filepath.Base(dir)
	}
	parents := []string{filepath.Join(dir, "mod.rs"), filepath.Join(dir, "lib.rs"), filepath.Join(dir, "main.rs"), dir + ".rs"}
	parents = slices.DeleteFunc(parents, func(parent string) bool { return !project.IsFile(parent) || parent == path })
	if filepath.Ext(path) != ".rs" || len(parents) == 0 || name == "lib" || name == "main" {
		if !add {
			return project.EditPlan{}, fmt.Errorf("no module declares %s. Delete the file with edit", e.Shown(path))
		}
		return project.NewFile(path, ""), nil
	}
	declaration := func(name string) *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:(?:#\[|///).*\n)*(?:pub(?:\(.*\))? )?mod ` + name + `;.*\n?`)
	}
	plan, content := project.EditPlan{Files: map[string]string{}}, files.Text(parents[0])
	switch own := declaration(regexp.QuoteMeta(name)); {
	case !add:
		content = own.ReplaceAllString(content, "")
	case !own.MatchString(content):
		at := len(regexp.MustCompile(`\A((//!|#!\[).*\n)*`).FindString(content))
		for _, other := range declaration(`\w+`).FindAllStringIndex(content, -1) {
			if strings.HasSuffix(content[:other[1]], "\n") {
				at = other[1]
			}
		}
		content = content[:at] + "mod " + name + ";" + text.NewDoc(content).Ending(1) + content[at:]
	}
	if plan.Files[parents[0]] = content; add && !project.IsFile(path) {
		plan.Files[path] = ""
	}
	return plan, nil
}
