package debug

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/running"
)

// Subject says what to run, or what to attach to. The service fills in Scratch and Near.
type Subject struct {
	project.LaunchRequest
	Attach string // a process's id or name, or ":port"
	Page   string // the WebSocket of the page that Attach names
}

// program is a subject that has been built or found. Its owner calls remove.
type program struct {
	project.Launch
	row      *backend.Adapter
	adapter  backend.Found
	scratch  string
	built    time.Time
	attached *running.Process // if Vise has not started it
	hosted   bool             // a runner starts the process to attach to
	target   int              // the id of the process to attach to
	terminal string           // the device, if it has one
	page     string           // as in a Subject
}

// build prepares a subject. near is a file of interest, which decides among several candidates.
func (s *Service) build(ctx context.Context, subject Subject, near string) (_ *program, err error) {
	p := &program{built: time.Now()}
	if p.scratch, err = s.scratch.Folder(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.remove()
		}
	}()
	subject, unconfigured := s.configure(ctx, subject)
	if errors.Is(unconfigured, errConfiguration) {
		return nil, unconfigured
	}
	if subject.Scratch, subject.Near = p.scratch, near; subject.Page != "" {
		err = s.joinPage(ctx, p, subject)
	} else if subject.Attach != "" {
		err = s.join(ctx, p, subject.Attach)
	} else if p.Launch, err = s.Project.Prepare(ctx, subject.LaunchRequest); err != nil {
		p.Launch, err = s.asItIs(ctx, subject, errors.Join(err, unconfigured))
	}
	if err != nil {
		return nil, err
	}
	p.hosted = subject.Test != "" && p.Language.Debug.Host.Given()
	if err = s.chooseAdapter(ctx, p); err == nil && p.row.Probe != nil {
		err = p.row.Probe.Write(p.scratch)
	}
	return p, err
}

// asItIs takes a source file of a language that has a debugger and no ecosystem, in place of a failure
// to find the program.
func (s *Service) asItIs(ctx context.Context, subject Subject, failure error) (project.Launch, error) {
	path, err := s.Roots.Own(ctx, subject.Program)
	if _, unknown := errors.AsType[*project.NoProgramError](failure); !unknown || err != nil || !project.IsFile(path.Abs) {
		return project.Launch{}, failure
	}
	language := s.Backends.Table().LanguageOf(path.Abs)
	if language == nil || !language.IsSource(path.Abs) || slices.ContainsFunc(s.Project.Ecosystems, func(e project.Ecosystem) bool { return e.Language().Name == language.Name }) {
		return project.Launch{}, failure
	}
	dir, err := s.Roots.Own(ctx, "./"+subject.Cwd)
	launch := project.Launch{Language: language, Title: path.Shown, Program: path.Abs, Args: subject.Args, Dir: dir.Abs, Env: caller.From(ctx).Env.With(subject.Env...)}
	launch.Toolchain, _ = s.Backends.Toolchain(ctx, language, dir.Abs) // its adapter may need none
	return launch, err
}

// join describes a running process as a program.
func (s *Service) join(ctx context.Context, p *program, attach string) error {
	process, err := running.Find(ctx, attach)
	if err != nil {
		return err
	}
	for _, ses := range s.live() {
		if l := ses.now().link; l != nil && int(l.pid.Load()) == process.Pid {
			return fmt.Errorf("%s is being debugged in %s", process, ses.job.ID)
		}
	}
	p.attached, p.target, p.built = &process, process.Pid, process.Started.Add(time.Second) // that time is rounded down
	p.Launch = project.Launch{
		Language: s.Backends.Table().LanguageRunning(process.Runtime), Title: process.String(),
		Program: process.Executable, Dir: s.Roots.Workspace, Env: caller.From(ctx).Env,
	}
	if p.Language == nil {
		return fmt.Errorf("no language has the runtime of %s, which is %s", process, process.Runtime)
	}
	return nil
}

// joinPage describes a browser's page as a program.
func (s *Service) joinPage(ctx context.Context, p *program, subject Subject) error {
	for _, ses := range s.live() {
		if l := ses.now().link; l != nil && l.page == subject.Page {
			return fmt.Errorf("%s is being debugged in %s", subject.Attach, ses.job.ID)
		}
	}
	p.attached, p.page = &running.Process{Name: subject.Attach}, subject.Page
	p.Launch = project.Launch{Language: s.Backends.Table().LanguageRunning("node"), Title: subject.Attach, Dir: s.Roots.Workspace, Env: caller.From(ctx).Env}
	return nil
}

// chooseAdapter takes the first of the language's adapters that is installed.
func (s *Service) chooseAdapter(ctx context.Context, p *program) error {
	var missing []error
	for _, name := range p.Language.Adapters {
		var err error
		p.row = s.Backends.Table().Adapter[name]
		if p.adapter, err = s.Backends.Find(ctx, p.row.Program, p.Dir); err != nil && !p.isListening() && p.page == "" {
			missing = append(missing, err)
		} else if p.attached != nil && p.row.Attach == nil {
			return fmt.Errorf("the row of %s does not say how it attaches", p.row.Title)
		} else {
			return nil
		}
	}
	if missing == nil {
		return fmt.Errorf("there is no debugger for %s. A row in vise.toml can add one", p.Language.Title)
	}
	return errors.Join(missing...)
}

// isListening reports whether what was attached to is itself a debug adapter.
func (p *program) isListening() bool {
	return p.attached != nil && p.attached.Port != 0 && p.row.Listener.Matches(strings.Join(p.attached.Words, " "))
}

func (p *program) verb() string {
	if p.attached != nil {
		return "attach to"
	}
	return "start"
}

func (p *program) remove() { os.RemoveAll(p.scratch) }
