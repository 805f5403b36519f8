package python

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

//go:embed scripts/*.py
var scripts embed.FS

// selection tells the plugin which tests to keep and where to report.
type selection struct {
	Events string              `json:"events"`
	Base   string              `json:"base"` // what the paths in names are relative to
	Filter string              `json:"filter"`
	Skip   string              `json:"skip"`
	Only   map[string][]string `json:"only"` // names by file, where "" is all; nil for no limit
}

// event is one line of the plugin's report.
type event struct {
	Event   string  `json:"event"`
	Path    string  `json:"path"`
	Name    string  `json:"name"`
	Message string  `json:"message"`
	Output  string  `json:"output"`
	Frames  []frame `json:"frames"` // innermost last
}

type frame struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

// pytestLaunch writes the scripts into a scratch folder, and says how to start pytest with them.
func (e *Ecosystem) pytestLaunch(ctx context.Context, root, cwd, scratch string) (project.Launch, error) {
	found, err := e.Backends.Find(ctx, "pytest", root)
	if err != nil {
		return project.Launch{}, err
	}
	dir := filepath.Join(scratch, "pytest")
	own, _ := fs.Sub(scripts, "scripts")
	if err := cmp.Or(os.RemoveAll(dir), os.CopyFS(dir, own)); err != nil {
		return project.Launch{}, err
	}
	return project.Launch{
		Language: e.Language(), Toolchain: found.Path, Runner: []string{found.Path},
		Program: filepath.Join(dir, "run_pytest.py"), Dir: cwd, Env: e.environment(ctx),
		// With the cache turned off, a project whose settings name --lf, or whose tests use the
		// cache fixture, could not run.
		Args: []string{found.Library, "-o", "cache_dir=" + filepath.Join(e.StateDir, "pytest-cache", home.Key(root)), "--color=no"},
	}, nil
}

// pytestRun is one run of pytest with the plugin.
type pytestRun struct {
	root      string
	args      []string
	selection selection
	log       *proc.Buffer
	stdout    io.Writer
	sources   []string         // to measure
	covered   project.Coverage // gets their counts, unless it is nil
	each      func(event)      // gets the report, once pytest has ended
}

func (e *Ecosystem) pytest(ctx context.Context, run pytestRun) (proc.Exit, error) {
	scratch, err := e.Scratch("pytest")
	if err != nil {
		return proc.Exit{}, err
	}
	defer os.RemoveAll(scratch)
	launch, err := e.pytestLaunch(ctx, run.root, run.root, scratch)
	if err != nil {
		return proc.Exit{}, err
	}
	run.selection.Events, run.selection.Base = filepath.Join(scratch, "events"), e.Roots.Workspace
	request, _ := json.Marshal(run.selection)
	requestFile := filepath.Join(scratch, "request")
	if err := os.WriteFile(requestFile, request, 0o600); err != nil {
		return proc.Exit{}, err
	}
	command := slices.Concat([]string{launch.Toolchain, launch.Program}, launch.Args, []string{"--vise-request=" + requestFile}, run.args)
	counts := filepath.Join(scratch, "counts")
	if run.covered != nil {
		launch.Env = launch.Env.With("VISE_COVER=" + counts)
		if err := os.WriteFile(counts, []byte(strings.Join(run.sources, "\n")), 0o600); err != nil {
			return proc.Exit{}, err
		}
	}
	exit, err := proc.Run(ctx, proc.Spec{Command: command, Dir: launch.Dir, Env: launch.Env, Log: run.log, Stdout: run.stdout})
	if run.covered != nil {
		err = cmp.Or(err, run.covered.ReadLCOV(files.Text(counts), run.root))
	}

	// There is no report if pytest did not get as far as its plugins.
	if report, openErr := os.Open(run.selection.Events); openErr == nil {
		defer report.Close()
		_, copyErr := io.Copy(&project.Lines{Each: func(line []byte) {
			var ev event
			if json.Unmarshal(line, &ev) == nil {
				run.each(ev)
			}
		}}, report)
		err = cmp.Or(err, copyErr)
	}
	return exit, err
}

// ownPlaces gives the frames that lie in the user's own code, innermost first.
func (e *Ecosystem) ownPlaces(ctx context.Context, reader *files.Reader, frames []frame) []text.Place {
	var places []text.Place
	for _, f := range slices.Backward(frames) {
		path, err := e.Roots.Own(ctx, f.Path)
		if err == nil && project.IsFile(path.Abs) && !isInstalledCode(e.Roots.Workspace, path.Abs) {
			places = append(places, reader.Place(ctx, path.Abs, text.Pos{Line: f.Line}))
		}
	}
	return slices.Compact(places)
}

// isInstalledCode reports whether a file is in an environment that lies inside the workspace.
func isInstalledCode(workspace, path string) bool {
	rel, _ := roots.Rel(workspace, path)
	return slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), "site-packages")
}

var (
	tracebackLine = text.NewPattern(`(?m)^(?:E +File "(.+)", line (\d+)|(\S.*\.py):(\d+): in .*)\r?$`)
	errorLine     = text.NewPattern(`(?m)^E {3}(\w.*?)\r?$`)
)

// problem describes a file that pytest could not collect. The plugin does not see an exception from
// the first conftest.py or from another process, so those are read from what pytest prints.
func (e *Ecosystem) problem(ctx context.Context, reader *files.Reader, root string, ev event) problems.Problem {
	if raised := errorLine().FindAllStringSubmatch(ev.Message, -1); ev.Frames == nil && raised != nil {
		for _, m := range tracebackLine().FindAllStringSubmatch(ev.Message, -1) {
			line, _ := strconv.Atoi(m[2] + m[4])
			path := m[1] + m[3]
			if !filepath.IsAbs(path) {
				path = filepath.Join(root, path)
			}
			ev.Frames = append(ev.Frames, frame{path, line})
		}
		ev.Message = raised[len(raised)-1][1]
	}
	p := problems.Problem{Place: text.Place{Path: e.Shown(ev.Path)}, Severity: problems.Error, Message: ev.Message, Origin: "pytest"}
	if places := e.ownPlaces(ctx, reader, ev.Frames); len(places) > 0 {
		p.Place = places[0]
	}
	return p
}
