package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/render"
	"github.com/vise-ide/vise/internal/ui"
)

// KindOf names the kind of a UI document by its extension, or gives "".
func KindOf(path string) string {
	return map[string]string{
		".html": "html", ".htm": "html", ".svg": "svg", ".md": "markdown", ".markdown": "markdown", ".gohtml": "template", ".tmpl": "template",
		".gotmpl": "template", ".tpl": "template", ".ui": "gtk", ".glade": "gtk", ".qml": "qml", ".xaml": "xaml", ".axaml": "xaml",
	}[strings.ToLower(filepath.Ext(path))]
}

func (s *Service) starterFor(d Document) (Starter, error) {
	switch kind := KindOf(d.Abs); kind {
	case "":
		return nil, fmt.Errorf("%s is no kind that has a preview. Those are .html, .svg, .md, .gohtml, .tmpl, .ui, .glade and .qml", d.Shown)
	case "xaml":
		return nil, errors.New("Vise does not render XAML itself. `vise mcp --dialect axsg` drives your own AXSG preview host")
	case "gtk", "qml":
		return s.startWindowHost, nil
	}
	return func(context.Context, Document) (Host, error) { return &pageHost{service: s}, nil }, nil
}

// pageHost shows a document in a tab of its own. If that is closed or crashes, the next text gets another.
type pageHost struct {
	service *Service
	view    string
}

func (h *pageHost) Done() <-chan struct{} { return nil }

func (h *pageHost) Show(ctx context.Context, d Document) (ui.Outcome, error) {
	staged, err := h.service.render(ctx, d)
	if err != nil {
		return ui.Outcome{}, err
	}
	views := h.service.UI
	address, steps := views.Stage(&staged), []ui.Step{{Action: "screenshot"}}
	if slices.ContainsFunc(views.Overview(), func(open ui.Summary) bool { return open.View == h.view }) {
		outcome, err := views.Act(ctx, h.view, append([]ui.Step{{Action: "navigate", Value: address}}, steps...))
		if err == nil || ctx.Err() != nil {
			return outcome, err
		}
		h.shut() // a script or a dialog of the last text holds it
	}
	opened, err := views.Open(ctx, ui.Opening{URL: address, NewTab: true, Reserved: true})
	if h.view = opened.View; err != nil || opened.Unread {
		return opened, err
	}
	taken, err := views.Act(ctx, h.view, steps)
	opened.Pictures = taken.Pictures
	return opened, err
}

func (h *pageHost) shut() {
	ctx, cancel := context.WithTimeout(context.Background(), limits.Detaching)
	defer cancel()
	if h.view != "" {
		_, _ = h.service.UI.Shut(ctx, h.view) // it may have been closed
	}
}

func (h *pageHost) Close() {
	h.shut()
	h.service.UI.Stage(nil)
}

func (s *Service) render(ctx context.Context, d Document) (ui.Staged, error) {
	staged, dir := ui.Staged{Path: d.Abs, Type: "text/html; charset=utf-8", Content: []byte(d.Text)}, filepath.Dir(d.Abs)
	source := render.Document{Kind: KindOf(d.Abs), Name: filepath.Base(d.Abs), Text: d.Text}
	source.Data = cmp.Or(d.Data, s.sibling(ctx, d.Abs+".json"), s.sibling(ctx, strings.TrimSuffix(d.Abs, filepath.Ext(d.Abs))+".json"))
	switch {
	case source.Kind == "svg":
		staged.Type = "image/svg+xml; charset=utf-8"
	case source.Kind == "markdown":
	case source.Kind == "template" || source.Data != "" && strings.Contains(d.Text, "{{"):
		source.Kind, source.Siblings = "template", s.siblings(ctx, dir, source.Name)
	default:
		return staged, nil
	}
	page, err := render.Run(ctx, source)
	if staged.Content = page.Content; page.Fault == nil {
		return staged, err
	}
	fault := &Fault{Line: page.Fault.Line, Message: page.Fault.Message}
	if page.Fault.Sibling != "" {
		fault.Path = s.Roots.Path(filepath.Join(dir, page.Fault.Sibling)).Shown
	}
	return staged, fault
}

// siblings gives the texts of a folder's other files that have a document's extension.
func (s *Service) siblings(ctx context.Context, dir, own string) map[string]string {
	entries, _ := os.ReadDir(dir) // an unsaved document may have no folder
	texts := map[string]string{}
	for _, entry := range entries {
		if name := entry.Name(); name != own && filepath.Ext(name) == filepath.Ext(own) && len(texts) < limits.SiblingTemplates {
			texts[name] = s.sibling(ctx, filepath.Join(dir, name))
		}
	}
	return texts
}

// sibling gives the text of a file beside a document, or "".
func (s *Service) sibling(ctx context.Context, name string) string {
	path, err := s.Roots.Own(ctx, name)
	if err != nil {
		return ""
	}
	return files.Text(path.Abs)
}
