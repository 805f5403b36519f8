// Package workspace wires the services of one workspace together and shuts them down. It has no
// logic of its own.
package workspace

import (
	"path/filepath"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/config"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/display"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/cpp"
	"github.com/vise-ide/vise/internal/project/dotnet"
	"github.com/vise-ide/vise/internal/project/golang"
	"github.com/vise-ide/vise/internal/project/java"
	"github.com/vise-ide/vise/internal/project/node"
	"github.com/vise-ide/vise/internal/project/python"
	"github.com/vise-ide/vise/internal/project/rust"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/ui/atspi"
	"github.com/vise-ide/vise/internal/ui/chromium"
	"github.com/vise-ide/vise/internal/ui/firefox"
)

// Workspace is everything that a tool can use.
type Workspace struct {
	Root      string // absolute, with links resolved
	StateDir  string // its own folder under VISE_HOME; whoever needs it creates it
	Roots     *roots.Roots
	Files     *files.Tree
	Backends  *backend.Finder
	Config    *config.Service
	Jobs      *job.Registry
	Built     *problems.Built
	Projects  *project.Service
	Code      *code.Service
	Edits     *edit.Service
	Consoles  *console.Service
	Debug     *debug.Service
	Display   *display.Service
	UI        *ui.Service
	Live      *live.Service
	Events    *event.Stream
	Activity  *event.Activity
	Desk      *review.Desk
	Documents Documents

	scratch *home.Scratch // of browsers and the private display
}

var ecosystems = []func(project.Host) project.Ecosystem{
	func(h project.Host) project.Ecosystem { return &golang.Ecosystem{Host: h} },
	func(h project.Host) project.Ecosystem { return &python.Ecosystem{Host: h} },
	func(h project.Host) project.Ecosystem { return &cpp.Ecosystem{Host: h} },
	func(h project.Host) project.Ecosystem { return &dotnet.Ecosystem{Host: h} },
	func(h project.Host) project.Ecosystem { return &java.Ecosystem{Host: h} },
	func(h project.Host) project.Ecosystem { return &node.Ecosystem{Host: h} },
	func(h project.Host) project.Ecosystem { return &rust.Ecosystem{Host: h} },
}

// Open makes the services of the workspace at root, which has its links resolved. It is quick: each
// service starts its work on first use.
func Open(root string, dir home.Dir) *Workspace {
	private, _ := filepath.EvalSymlinks(string(dir))
	w := &Workspace{
		Root:     root,
		StateDir: dir.Workspace(root),
		Roots:    &roots.Roots{Workspace: root, Private: private},
		Files:    files.NewTree(root),
		Backends: &backend.Finder{Home: dir, Workspace: root},
		Events:   new(event.Stream),
	}
	w.Jobs = &job.Registry{Prepare: console.WatchBindings, Events: w.Events}
	w.Activity, w.Desk = &event.Activity{Stream: w.Events}, &review.Desk{StateDir: w.StateDir, Events: w.Events}
	w.Config = &config.Service{Home: dir, Root: root, Backends: w.Backends}
	w.Config.Refresh()
	w.Built = &problems.Built{Tree: w.Files}
	w.Code = code.New(w.Roots, w.Files, w.Backends)
	w.Roots.Libraries = w.Code.Libraries
	w.Edits = edit.New(w.Roots, w.Files, w.Code, w.StateDir)
	w.Edits.Desk, w.Edits.Events = w.Desk, w.Events
	w.Edits.Recover()
	host := project.Host{Roots: w.Roots, Files: w.Files, Backends: w.Backends, Code: w.Code, Edits: w.Edits, StateDir: w.StateDir}
	w.Projects = &project.Service{Host: host, Built: w.Built}
	for _, ecosystem := range ecosystems {
		w.Projects.Ecosystems = append(w.Projects.Ecosystems, ecosystem(host))
	}
	w.Consoles = &console.Service{Projects: w.Projects, Jobs: w.Jobs}
	w.scratch = home.NewScratch(filepath.Join(w.StateDir, "ui"))
	w.Display = display.New(w.Backends, w.scratch, w.StateDir)
	w.Debug = debug.New(debug.Uses{
		Roots: w.Roots, Files: w.Files, Backends: w.Backends, Jobs: w.Jobs, Code: w.Code, Project: w.Projects, Consoles: w.Consoles,
		Display: w.Display, Events: w.Events,
	}, w.StateDir)
	w.UI = ui.New(ui.Uses{
		Roots: w.Roots, Backends: w.Backends, Jobs: w.Jobs, Consoles: w.Consoles, Debug: w.Debug, Display: w.Display, Events: w.Events, Scratch: w.scratch,
		Engines: []ui.Engine{chromium.Engine, firefox.Engine}, Desktop: atspi.Desktop{Display: w.Display}, Pictures: w.Screenshots(),
	})
	w.Live = live.New(live.Uses{
		Roots: w.Roots, Files: w.Files, Backends: w.Backends, Jobs: w.Jobs, Built: w.Built, Code: w.Code, Edits: w.Edits, Projects: w.Projects,
		Consoles: w.Consoles, Debug: w.Debug, Display: w.Display, UI: w.UI, Events: w.Events, Scratch: w.scratch,
	})
	w.Consoles.Hosted, w.Consoles.Surround = w.Live.Hosted, w.Live.Announce
	return w
}

// Busy reports whether something is running, waiting or being watched that would be lost if the server left.
func (w *Workspace) Busy() bool {
	return len(w.Jobs.Running())+len(w.Desk.Pending()) > 0 || w.Desk.Attended()
}

// Screenshots is the folder of the pictures that have been taken, as PNG files named by their time.
func (w *Workspace) Screenshots() string { return filepath.Join(w.StateDir, "screenshots") }

// Close ends all work and every child.
func (w *Workspace) Close() {
	w.Jobs.Close()
	w.Live.Close()
	w.UI.Close()
	w.Display.Close()
	w.scratch.Close()
	w.Debug.Close()
	w.Code.Close()
	w.Files.Close()
}
