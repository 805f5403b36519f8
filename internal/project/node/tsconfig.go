package node

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// tsconfig is what Vise needs of a tsconfig.json, with the options that it inherits.
type tsconfig struct {
	file       string // "" if the project has none
	references []string
	outDir     string
	options    struct{ NoEmit, EmitDeclarationOnly, InlineSourceMap, Composite bool }
}

// readTsconfig leaves it to tsc to say what is wrong with a file.
func readTsconfig(dir string) (c tsconfig) {
	if file := filepath.Join(dir, tsconfigFile); project.IsFile(file) {
		c.file = file
		c.inherit(file, nil)
	}
	return c
}

func (c *tsconfig) inherit(file string, heirs []string) {
	var read struct {
		Extends, CompilerOptions json.RawMessage
		References               []struct{ Path string }
	}
	if slices.Contains(heirs, file) || readJSON(file, &read) != nil {
		return
	}
	dir, bases := filepath.Dir(file), make([]string, 1)
	if json.Unmarshal(read.Extends, &bases[0]) != nil && json.Unmarshal(read.Extends, &bases) != nil {
		bases = nil
	}
	for _, base := range bases {
		places := []string{project.From(dir, base)}
		for _, above := range upwards(dir, "") {
			places = append(places, project.From(filepath.Join(above, modulesDir), base))
		}
		for i := range 3 * len(places) {
			if path := filepath.Clean(places[i/3] + []string{"", ".json", "/" + tsconfigFile}[i%3]); project.IsFile(path) {
				c.inherit(path, append(heirs, file))
				break
			}
		}
	}
	var paths struct{ OutDir string }
	_, _ = json.Unmarshal(read.CompilerOptions, &c.options), json.Unmarshal(read.CompilerOptions, &paths) // it may have none
	if paths.OutDir != "" {
		c.outDir = project.From(dir, strings.ReplaceAll(paths.OutDir, "${configDir}", filepath.Dir(c.file)))
	}
	for _, reference := range read.References {
		if heirs == nil {
			c.references = append(c.references, project.From(dir, reference.Path))
		}
	}
}

// emits reports whether tsc writes JavaScript to a folder of its own.
func (c tsconfig) emits() bool {
	return c.outDir != "" && !c.options.NoEmit && !c.options.EmitDeclarationOnly
}

// arguments gives those with which tsc builds. Without an outDir it only checks, or it would write
// a file beside each source.
func (c tsconfig) arguments() []string {
	switch {
	case len(c.references) > 0 || c.options.Composite:
		return []string{"--build", c.file}
	case c.outDir == "":
		return []string{"--project", c.file, "--noEmit"}
	}
	return []string{"--project", c.file}
}

var emittedAs = strings.NewReplacer(".tsx", ".js", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs")

// emitted finds what tsc has made of a source, or gives "". Where the output's tree starts depends on
// all the sources, so each possible start is tried.
func (c tsconfig) emitted(source string) string {
	rel, _ := roots.Rel(filepath.Dir(c.file), source)
	rel = strings.TrimSuffix(rel, filepath.Ext(rel)) + emittedAs.Replace(filepath.Ext(rel))
	for more := true; more; _, rel, more = strings.Cut(rel, "/") {
		if rel = filepath.ToSlash(rel); project.IsFile(c.outDir, rel) {
			return filepath.Join(c.outDir, rel)
		}
	}
	return ""
}

// tsc describes a run of the project's own compiler, or else of Vise's.
func (e *Ecosystem) tsc(ctx context.Context, dir string, args ...string) (proc.Spec, error) {
	node, env, err := e.toolchain(ctx, dir)
	args = append(args, "--pretty", "false")
	if own := installedProgram(dir, "typescript", "tsc"); own != "" {
		return proc.Spec{Command: append([]string{node, own}, args...), Dir: dir, Env: env}, err
	}
	found, missing := e.Backends.Find(ctx, "tsc", dir)
	return proc.Spec{Command: found.Command(args...), Dir: dir, Env: found.Environ(env)}, cmp.Or(err, missing)
}

// compile has tsc write a project's output, with source maps.
func (e *Ecosystem) compile(ctx context.Context, c tsconfig, more ...string) error {
	args := c.arguments()
	if !c.options.InlineSourceMap {
		args = append(args, "--sourceMap")
	}
	spec, err := e.tsc(ctx, filepath.Dir(c.file), append(args, more...)...)
	if err != nil {
		return err
	}
	return e.mustBuild(ctx, spec)
}
