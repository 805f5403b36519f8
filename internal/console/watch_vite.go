package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

func usesVite(p project.Project) bool {
	return slices.ContainsFunc(p.Packages, func(used project.Package) bool { return used.Name == "vite" })
}

var callsVite = text.NewPattern(`(^|[\s&;])vite(\s+(dev|serve))?(\s+-|\s*$)`)

func (s *Service) vite(ctx context.Context, r Request) (*foreign, error) {
	p, ok := s.programProject(ctx, r)
	root := s.Projects.Roots.Workspace
	dir := project.From(root, p.Path)
	if !ok || !usesVite(p) || project.IsFile(project.From(root, r.Program)) && filepath.Base(r.Program) != "package.json" {
		return nil, nil
	}
	// The project's own script has its options.
	script := viteScript(dir, r.Task)
	var spec proc.Spec
	var err error
	switch {
	case script != "":
		r.Task, r.Program, r.Project = script, "", p.Path
		var steps []step
		if steps, err = s.taskSteps(ctx, r); err == nil {
			spec = steps[len(steps)-1].Spec
		}
	case r.Task != "":
		return nil, nil
	default:
		spec, err = s.spec(ctx, append([]string{"npx", "--no", "--", "vite"}, r.Args...), p.Path, r.Env)
	}
	spec.Env = spec.Env.With("NO_COLOR=1", "BROWSER=none")
	cares := func(path string) bool {
		return roots.Within(dir, path) && viteSource().MatchString(path) && !isTest().MatchString(path) && !strings.Contains(filepath.ToSlash(path[len(dir):]), "/node_modules/")
	}
	return &foreign{name: "vite", spec: spec, cares: cares, follow: func(ctx context.Context, w *watch, lines <-chan string, ready func()) {
		s.followVite(ctx, w, dir, lines, ready)
	}}, err
}

// viteScript gives the script of package.json that starts the dev server: the wanted one, or with "", the first.
func viteScript(dir, wanted string) string {
	var manifest struct{ Scripts map[string]string }
	if json.Unmarshal([]byte(files.Text(filepath.Join(dir, "package.json"))), &manifest) != nil {
		return ""
	}
	for _, name := range []string{cmp.Or(wanted, "dev"), cmp.Or(wanted, "start"), cmp.Or(wanted, "serve")} {
		if callsVite().MatchString(manifest.Scripts[name]) {
			return name
		}
	}
	return ""
}

var (
	viteSource  = text.NewPattern(`\.([cm]?[jt]sx?|vue|svelte|html|css|s[ac]ss|less)$`)
	viteAddress = text.NewPattern(`Local:\s+(http://(?:localhost|127\.0\.0\.1|\[::1\]):\d+/\S*)`)
)

// followVite takes Vite's word for what has been done to open pages. Vite compiles only what is asked for, so it asks for
// each changed module to learn of its errors.
func (s *Service) followVite(ctx context.Context, w *watch, dir string, lines <-chan string, ready func()) {
	const look, noticing = 50 * time.Millisecond, 400 * time.Millisecond
	feed := s.Projects.Files.Subscribe(w.cares)
	defer feed.Close()
	tick := time.NewTicker(look)
	defer tick.Stop()
	var address, outcome string
	var changed []string
	var began time.Time
	for {
		select {
		case line, open := <-lines:
			switch found := viteAddress().FindStringSubmatch(line); {
			case !open:
				return
			case found != nil:
				address = found[1]
				ready()
			case strings.Contains(line, "page reload") || strings.Contains(line, "server restarted"):
				outcome = Restarted
			case strings.Contains(line, "hmr update"):
				outcome = cmp.Or(outcome, Applied)
			}
			continue
		case <-tick.C:
		}
		taken := time.Now()
		for _, change := range feed.Take() {
			if w.begin(); project.IsFile(change.Path) && !slices.Contains(changed, change.Path) {
				changed = append(changed, change.Path)
			}
			began = taken
		}
		if began.IsZero() || time.Since(began) < noticing && outcome == "" || time.Since(began) < 2*look {
			continue
		}
		detail := map[string]string{Restarted: "the page has loaded again", "": "no open page uses it"}[outcome]
		for _, path := range changed[:min(len(changed), 20)] {
			if fault := s.askVite(ctx, address, dir, path); fault != "" {
				outcome, detail = Failed, fault
			}
		}
		w.report(began, cmp.Or(outcome, Applied), detail)
		began, changed, outcome = time.Time{}, nil, ""
	}
}

// askVite gives the error of a module, which Vite puts into the page that it answers with; or "".
func (s *Service) askVite(ctx context.Context, address, dir, path string) string {
	ctx, cancel := context.WithTimeout(ctx, limits.Noticing)
	defer cancel()
	relative, _ := roots.Rel(dir, path)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+(&url.URL{Path: filepath.ToSlash(relative)}).EscapedPath(), nil)
	if err != nil || address == "" {
		return ""
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(io.LimitReader(response.Body, limits.Body)) // what is cut still says that it has failed
	if response.StatusCode != http.StatusInternalServerError {
		return ""
	}
	var fault struct {
		Message string
		Loc     struct{ Line int }
	}
	_, said, _ := strings.Cut(string(page), "const error = ")
	_ = json.NewDecoder(strings.NewReader(said)).Decode(&fault)
	place := s.Projects.Shown(path)
	if fault.Loc.Line > 0 {
		place += fmt.Sprint(":", fault.Loc.Line)
	}
	return place + " " + cmp.Or(strings.TrimSpace(ansi.Strip(fault.Message)), "does not compile")
}
