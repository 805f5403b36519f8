package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/jsonc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// EditProject changes the members of a workspace in package.json, or a package's dependency on another.
func (e *Ecosystem) EditProject(_ context.Context, scope project.Scope, r project.EditRequest) (project.EditPlan, error) {
	m, err := readManifest(scope.Root)
	dir := project.FolderOf(r.Item, packageFile)
	switch {
	case err != nil:
		return project.EditPlan{}, err
	case r.Action == project.AddFile:
		return project.NewFile(r.Item, ""), nil
	case r.Action == project.RemoveFile:
		return project.EditPlan{}, project.ErrUnsupported
	case r.Action == project.AddProject || r.Action == project.RemoveProject:
		return e.editMembers(e.workspaceOf(m), dir, r.Action == project.AddProject)
	}
	used, err := readManifest(dir)
	if err != nil || used.Name == "" || dir == m.dir {
		return project.EditPlan{}, cmp.Or(err, fmt.Errorf("%s is no other package with a name", e.Shown(dir)))
	}
	content, version := files.Text(m.file()), e.managerOf(m).linked
	if !e.workspaceOf(m).admits(dir) {
		version = "file:" + project.Slashed(m.dir, dir)
	}
	if g, has := m.groupOf(used.Name); has && r.Action == project.RemoveReference {
		content, err = without(content, "/"+g.field, used.Name)
	} else if !has && r.Action == project.AddReference {
		content, err = with(content, "dependencies", "{}", quote(used.Name)+": "+quote(version))
	}
	return project.EditPlan{Files: map[string]string{m.file(): content}, Note: fmt.Sprintf("`%s install` updates the links in %s.", e.managerOf(m).name, modulesDir)}, err
}

func (e *Ecosystem) editMembers(root manifest, dir string, add bool) (plan project.EditPlan, err error) {
	plan.Files = map[string]string{}
	if add && !project.IsFile(dir, packageFile) {
		name := regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
		plan.Files[filepath.Join(dir, packageFile)] = "{\n  \"name\": " + quote(name) + ",\n  \"version\": \"0.0.0\",\n  \"private\": true\n}\n"
	}
	content, member := cmp.Or(files.Text(root.file()), "{\n  \"private\": true\n}\n"), project.Slashed(root.dir, dir)
	field := "workspaces"
	if strings.HasPrefix(string(root.Workspaces), "{") {
		field = "workspaces/packages"
	}
	listed := slices.IndexFunc(root.patterns(), func(pattern string) bool { return cleanGlob(strings.TrimPrefix(pattern, "!")) == member })
	switch {
	case dir == root.dir || root.admits(dir) == add:
		return plan, nil
	case project.IsFile(root.dir, pnpmFile):
		return plan, errors.New("the members are listed in " + pnpmFile + ". Change that with edit")
	case listed >= 0:
		content, err = without(content, "/"+field, root.patterns()[listed])
	case add:
		content, err = with(content, field, "[]", quote(member))
	default:
		content, err = with(content, field, "[]", quote("!"+member))
	}
	plan.Files[root.file()] = content
	return plan, err
}

func quote(value string) string {
	encoded, _ := json.Marshal(value) // a string always can be
	return string(encoded)
}

// entry is an element of an array, or a member of an object, by its offsets.
type entry struct {
	name       string
	start, end int
}

func entriesAt(content, pointer string) (entries []entry, container *hujson.Value, err error) {
	tree, err := jsonc.Parse(content)
	if container = tree.Find(pointer); err != nil || container == nil {
		return nil, nil, err
	}
	add := func(first, last hujson.Value) {
		name, _ := first.Value.(hujson.Literal)
		entries = append(entries, entry{name.String(), first.StartOffset, last.EndOffset})
	}
	switch v := container.Value.(type) {
	case *hujson.Object:
		for _, member := range v.Members {
			add(member.Name, member.Value)
		}
	case *hujson.Array:
		for _, element := range v.Elements {
			add(element, element)
		}
	default:
		return nil, nil, fmt.Errorf("%s in %s is no list", pointer[1:], packageFile)
	}
	return entries, container, nil
}

// with adds some JSON at the end of a field, laid out as its neighbours are. A field that is not there starts as empty.
func with(content, field, empty, added string) (string, error) {
	entries, container, err := entriesAt(content, strings.TrimSuffix("/"+field, "/"))
	switch {
	case err != nil:
		return "", err
	case container == nil:
		if content, err = with(content, "", "", quote(field)+": "+empty); err != nil {
			return "", err
		}
		return with(content, field, empty, added)
	case len(entries) > 0:
		last := entries[len(entries)-1]
		gap := content[len(strings.TrimRight(content[:last.start], " \t\r\n")):last.start]
		return content[:last.end] + "," + cmp.Or(gap, " ") + added + content[last.end:], nil
	}
	doc := text.NewDoc(content)
	if line := doc.LineAt(container.StartOffset); line > 1 {
		margin := doc.Ending(line) + text.Indent(doc.Line(line))
		added = margin + text.IndentUnit(content) + added + margin
	}
	return content[:container.StartOffset+1] + added + strings.TrimLeft(content[container.StartOffset+1:], " \t\r\n"), nil
}

// without takes a member, or a string, out of the object or array at a pointer.
func without(content, pointer, name string) (string, error) {
	entries, container, err := entriesAt(content, pointer)
	switch at := slices.IndexFunc(entries, func(e entry) bool { return e.name == name }); {
	case at < 0:
		return content, err
	case at > 0:
		return content[:entries[at-1].end] + content[entries[at].end:], nil
	case len(entries) > 1:
		return content[:entries[0].start] + content[entries[1].start:], nil
	}
	return content[:container.StartOffset+1] + content[container.EndOffset-1:], nil
}
