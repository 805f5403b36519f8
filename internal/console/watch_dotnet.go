package console

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

func (s *Service) dotnetWatch(ctx context.Context, r Request) (*foreign, error) {
	p, ok := s.programProject(ctx, r)
	if !ok || p.Language != "csharp" || p.File == "" || r.Task != "" {
		return nil, nil
	}
	root, language := s.Projects.Roots.Workspace, s.Projects.Backends.Table().Language["csharp"]
	dotnet, err := s.Projects.Backends.Toolchain(ctx, language, project.From(root, p.Path))
	if err != nil {
		return nil, err
	}
	// Only its verbose output says when it has begun to watch, and a change before that is lost.
	command := []string{dotnet, "watch", "--non-interactive", "--verbose", "--project", project.From(root, p.File)}
	if configuration, _, _ := strings.Cut(s.Projects.Active().Configuration, "|"); slices.Contains(p.Configurations, configuration) {
		command = append(command, "--configuration", configuration)
	}
	if len(r.Args) > 0 {
		command = slices.Concat(command, []string{"--"}, r.Args)
	}
	spec, err := s.spec(ctx, command, cmp.Or(r.Cwd, p.Path), r.Env)
	spec.Env = language.Toolchain.Environ(spec.Env, dotnet).With("DOTNET_NOLOGO=1", "DOTNET_CLI_UI_LANGUAGE=en", "DOTNET_WATCH_SUPPRESS_EMOJIS=1",
		"DOTNET_WATCH_SUPPRESS_LAUNCH_BROWSER=1", "DOTNET_WATCH_RESTART_ON_RUDE_EDIT=1")
	all, _ := s.Projects.Projects(ctx, "")
	used := []project.Project{p}
	for i := 0; i < len(used); i++ {
		for _, other := range all {
			if slices.Contains(used[i].References, other.File) && !slices.ContainsFunc(used, func(seen project.Project) bool { return seen.File == other.File }) {
				used = append(used, other)
			}
		}
	}
	cares := func(path string) bool {
		return slices.Contains([]string{".cs", ".razor", ".cshtml", ".csproj", ".resx"}, strings.ToLower(filepath.Ext(path))) &&
			slices.ContainsFunc(used, func(p project.Project) bool { return roots.Within(project.From(root, p.Path), path) })
	}
	return &foreign{name: "dotnet watch", spec: spec, cares: cares, chatter: "dotnet watch :", follow: s.followDotnet}, err
}

var (
	dotnetChange = text.NewPattern(`^Files? (updated|added|deleted)`)
	dotnetError  = text.NewPattern(`^(?:(.+)\((\d+),(\d+)\): )?(?:\S+ : )?((?:error \w+|warning ENC1008): .*?)(?: \[[^\]]+\])?$`)
)

func (s *Service) followDotnet(_ context.Context, w *watch, lines <-chan string, ready func()) {
	var began time.Time // of the reload under way
	var faults []string
	running, restarts, remark := false, false, ""
	finish := func(outcome string) {
		if len(faults) > 0 {
			outcome, remark = Failed, strings.Join(faults, "\n")
		}
		if !began.IsZero() || outcome == Failed {
			w.report(began, outcome, remark)
		}
		began, faults, restarts, remark = time.Time{}, nil, false, ""
		ready()
	}
	for line := range lines {
		line, isOwn := strings.CutPrefix(line, "dotnet watch :")
		line = strings.TrimSpace(line)
		switch fault := dotnetError().FindStringSubmatch(line); {
		case !isOwn:
		case dotnetChange().MatchString(line):
			began = w.begin()
		case strings.HasPrefix(line, "Restart is needed") || strings.HasPrefix(line, "Building "):
			restarts = true
		case fault != nil && !strings.HasPrefix(line, "[auto-restart]") && (!strings.HasPrefix(fault[4], "error ENC") || !restarts):
			if line = fault[4]; fault[1] != "" {
				line = fmt.Sprintf("%s:%s:%s %s", s.Projects.Shown(fault[1]), fault[2], fault[3], line)
			}
			if !slices.Contains(faults, line) && len(faults) < 10 {
				faults = append(faults, line)
			}
		case strings.HasPrefix(line, "No C# changes to apply"):
			remark = "the running code is the same as before"
		case strings.HasPrefix(line, "Hot reload change handled") && !restarts:
			finish(Applied)
		case strings.HasPrefix(line, "Hot reload session started"):
			running = true
			finish(Restarted)
		case strings.HasPrefix(line, "Waiting for a file to change"):
			if running && len(faults) == 0 {
				fmt.Fprintln(w.job.Log, "[it has ended, and starts again at the next change]")
			}
			running = false
			finish(Restarted)
		}
	}
}
