package cpp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// target is a CMake target. Its paths are absolute.
type target struct {
	name, kind string // the kind as CMake's file API writes it, such as EXECUTABLE
	dir        string // of the CMakeLists.txt that declares it
	artifact   string
	sources    []string
	uses       []string // the targets that it depends on
}

const executable = "EXECUTABLE"

func (t tree) api(parts ...string) string {
	return filepath.Join(append([]string{t.dir, ".cmake", "api", "v1"}, parts...)...)
}

// ask leaves the queries that CMake's file API answers whenever it configures the tree.
func (t tree) ask() error {
	if err := makeIgnored(t.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(t.api("query", "client-vise"), 0o755); err != nil {
		return err
	}
	for _, query := range []string{"codemodel-v2", "cmakeFiles-v1"} {
		if err := os.WriteFile(t.api("query", "client-vise", query), nil, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) reply(name string, into any) bool {
	return json.Unmarshal([]byte(files.Text(t.api("reply", name))), into) == nil
}

// current names the reply that holds the code model, or gives "" where the tree must be configured first.
func (t tree) current() string {
	entries, _ := os.ReadDir(t.api("reply"))
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !strings.HasPrefix(entry.Name(), "index-") })
	if len(entries) == 0 {
		return ""
	}
	latest := entries[len(entries)-1]
	var index struct {
		Objects []struct{ Kind, JSONFile string }
	}
	written, err := latest.Info()
	if err != nil || !t.reply(latest.Name(), &index) {
		return ""
	}
	replies := map[string]string{}
	for _, object := range index.Objects {
		replies[object.Kind] = object.JSONFile
	}
	var read struct {
		Inputs []struct {
			Path                 string
			IsCMake, IsGenerated bool
		}
	}
	// Several presets may share a folder, which is then configured for one at a time.
	if !t.reply(replies["cmakeFiles"], &read) || !t.configured() || t.preset != "" && t.cached(presetVariable) != t.preset {
		return ""
	}
	inputs := append(slices.Clone(t.inputs), filepath.Join(t.dir, cacheFile))
	for _, input := range read.Inputs {
		if !input.IsCMake && !input.IsGenerated {
			inputs = append(inputs, project.From(t.root, input.Path))
		}
	}
	for _, path := range inputs {
		if info, err := os.Stat(path); err != nil || info.ModTime().After(written.ModTime()) {
			return ""
		}
	}
	return replies["codemodel"]
}

// presetVariable is the entry of the cache that says which preset Vise last configured it with.
const presetVariable = "VISE_PRESET"

// targets reads the code model, if it is current.
func (t tree) targets() ([]target, bool) {
	var model struct {
		Configurations []struct {
			Name    string
			Targets []struct{ Name, ID, JSONFile string }
		}
	}
	if !t.reply(t.current(), &model) || len(model.Configurations) == 0 {
		return nil, false
	}
	listed := model.Configurations[0].Targets
	for _, configuration := range model.Configurations {
		if strings.EqualFold(configuration.Name, t.buildType) {
			listed = configuration.Targets
		}
	}
	names := map[string]string{}
	for _, entry := range listed {
		names[entry.ID] = entry.Name
	}
	var all []target
	for _, entry := range listed {
		var reply struct {
			Type                string
			IsGeneratorProvided bool
			Paths               struct{ Source string }
			Artifacts, Sources  []struct{ Path string }
			Dependencies        []struct{ ID string }
		}
		if !t.reply(entry.JSONFile, &reply) || reply.IsGeneratorProvided {
			continue
		}
		one := target{name: entry.Name, kind: reply.Type, dir: project.From(t.root, reply.Paths.Source)}
		if len(reply.Artifacts) > 0 {
			one.artifact = project.From(t.dir, reply.Artifacts[0].Path)
		}
		for _, source := range reply.Sources {
			one.sources = append(one.sources, project.From(t.root, source.Path))
		}
		for _, used := range reply.Dependencies {
			one.uses = append(one.uses, names[used.ID])
		}
		if t.dir == t.root || !roots.Within(t.dir, one.dir) { // else it was fetched into the tree
			all = append(all, one)
		}
	}
	return all, true
}

// in reports whether a target is declared in a folder, or has a source there or is that file's.
func (t target) in(path string) bool {
	return roots.Within(path, t.dir) || slices.ContainsFunc(t.sources, func(source string) bool { return roots.Within(path, source) })
}
