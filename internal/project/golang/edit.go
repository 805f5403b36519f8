package golang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// EditProject changes go.work for a project, and go.mod for a reference.
func (e *Ecosystem) EditProject(_ context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	dir := r.Item
	if filepath.Base(dir) == "go.mod" {
		dir = filepath.Dir(dir)
	}
	switch r.Action {
	case project.AddProject:
		return e.addModule(scope, dir, r.Template)
	case project.RemoveProject:
		return e.removeModule(scope, dir)
	case project.AddReference, project.RemoveReference:
		return e.editReference(scope, dir, r.Action == project.AddReference)
	case project.AddFile:
		return e.addFile(r.Item)
	}
	return project.EditPlan{}, errors.New("every Go file in a package's folder is a part of it. Delete the file with edit, or give it a //go:build line")
}

// relative writes a folder as go.mod and go.work do.
func relative(from, dir string) string {
	rel, err := filepath.Rel(from, dir)
	if err != nil {
		return dir
	}
	if rel = filepath.ToSlash(rel); !modfile.IsDirectoryPath(rel) {
		return "./" + rel
	}
	return rel
}

// workOf reads the go.work at or above a scope, or starts one in its folder.
func (e *Ecosystem) workOf(scope project.Scope) (work *modfile.WorkFile, top string, exists bool, err error) {
	if top, exists = project.Above(scope.Root, "go.work"); exists {
		work, err = e.readWork(filepath.Join(top, "go.work"))
		return work, top, true, err
	}
	return &modfile.WorkFile{Syntax: new(modfile.FileSyntax)}, scope.Root, false, nil
}

func (e *Ecosystem) addModule(scope project.Scope, dir, template string) (project.EditPlan, error) {
	work, top, exists, err := e.workOf(scope)
	if err != nil || slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return project.From(top, use.Path) == dir }) {
		return project.EditPlan{}, err
	}
	plan, used := project.EditPlan{Files: map[string]string{}}, []string{dir}
	if !exists && top != dir && project.IsFile(top, "go.mod") {
		used = []string{top, dir}
	}
	// The go command refuses a go.work that names an older Go than one of its modules.
	needed := ""
	if work.Go != nil {
		needed = work.Go.Version
	}
	for _, one := range used {
		if mod, err := e.readModule(filepath.Join(one, "go.mod")); err == nil && mod.Go != nil && version.Compare("go"+mod.Go.Version, "go"+needed) > 0 {
			needed = mod.Go.Version
		}
		if err := work.AddUse(relative(top, one), ""); err != nil {
			return project.EditPlan{}, err
		}
	}
	const firstWithWork = "1.18"
	if err := work.AddGoStmt(cmp.Or(needed, firstWithWork)); err != nil {
		return project.EditPlan{}, err
	}
	if !project.IsFile(dir, "go.mod") {
		if plan.Files, err = e.newModule(top, dir, work, template); err != nil {
			return project.EditPlan{}, err
		}
	}
	plan.Files[filepath.Join(top, "go.work")] = string(modfile.Format(work.Syntax))
	return plan, nil
}

// newModule gives the files of a module, which is named after its place among those beside it.
func (e *Ecosystem) newModule(top, dir string, work *modfile.WorkFile, template string) (map[string]string, error) {
	name := filepath.Base(dir)
	for _, use := range work.Use {
		other := project.From(top, use.Path)
		if m := moduleOf(other); other != dir && m.dir == other {
			if prefix, ok := strings.CutSuffix(m.path, strings.TrimPrefix(relative(top, other), ".")); ok {
				name = path.Join(prefix, relative(top, dir))
			}
		}
	}
	if err := gomodule.CheckImportPath(name); err != nil || project.IsFile(dir) || filepath.Ext(dir) != "" {
		return nil, fmt.Errorf("%s is no folder that a Go module can be named after", e.Shown(dir))
	}
	made := map[string]string{filepath.Join(dir, "go.mod"): fmt.Sprintf("module %s\n\ngo %s\n", name, work.Go.Version)}
	switch {
	case template == "" || template == "library":
	case template != "program":
		return nil, fmt.Errorf("there is no template %.40q for Go. The templates are: library, program", template)
	case !project.IsFile(dir, "main.go"):
		made[filepath.Join(dir, "main.go")] = "package main\n\nfunc main() {\n}\n"
	}
	return made, nil
}

func (e *Ecosystem) removeModule(scope project.Scope, dir string) (project.EditPlan, error) {
	work, top, _, err := e.workOf(scope)
	if err != nil {
		return project.EditPlan{}, err
	}
	at := slices.IndexFunc(work.Use, func(use *modfile.Use) bool { return project.From(top, use.Path) == dir })
	if at < 0 {
		return project.EditPlan{}, fmt.Errorf("no go.work uses %s. `projects` lists the modules", e.Shown(dir))
	}
	err = work.DropUse(work.Use[at].Path)
	work.Cleanup()
	return project.EditPlan{Files: map[string]string{filepath.Join(top, "go.work"): string(modfile.Format(work.Syntax))}}, err
}

// editReference requires another module and replaces it by its folder, which works without a go.work too.
func (e *Ecosystem) editReference(scope project.Scope, dir string, add bool) (project.EditPlan, error) {
	mod, err := e.moduleAt(scope)
	if err != nil {
		return project.EditPlan{}, err
	}
	other := moduleOf(dir)
	if other.dir != dir || other.path == "" || dir == scope.Root {
		return project.EditPlan{}, fmt.Errorf("%s is not another Go module. `projects` lists them", e.Shown(dir))
	}
	required := slices.ContainsFunc(mod.Require, func(req *modfile.Require) bool { return req.Mod.Path == other.path })
	switch {
	case add && !required:
		_, major, _ := gomodule.SplitPathVersion(other.path)
		err = mod.AddRequire(other.path, gomodule.ZeroPseudoVersion(gomodule.PathMajorPrefix(major)))
		fallthrough
	case add:
		err = cmp.Or(err, mod.AddReplace(other.path, "", relative(scope.Root, dir), ""))
	case !required:
		return project.EditPlan{}, fmt.Errorf("%s does not require %s", e.Shown(filepath.Join(scope.Root, "go.mod")), other.path)
	default:
		err = cmp.Or(mod.DropRequire(other.path), mod.DropReplace(other.path, ""))
	}
	mod.Cleanup()
	return project.EditPlan{Files: map[string]string{filepath.Join(scope.Root, "go.mod"): string(modfile.Format(mod.Syntax))}}, err
}

func (e *Ecosystem) addFile(file string) (project.EditPlan, error) {
	if _, err := os.Stat(file); err == nil {
		return project.EditPlan{Note: "A Go file is a part of the package in its folder."}, nil
	}
	if !e.Language().IsSource(file) {
		return project.EditPlan{Files: map[string]string{file: ""}}, nil
	}
	pkg, _ := build.ImportDir(filepath.Dir(file), 0)
	name := cmp.Or(pkg.Name, strings.Map(func(r rune) rune {
		if text.IsWordRune(r) {
			return r
		}
		return -1
	}, strings.ToLower(filepath.Base(filepath.Dir(file)))))
	return project.EditPlan{Files: map[string]string{file: "package " + name + "\n"}}, nil
}
