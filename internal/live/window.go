package live

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

//go:embed hosts/vise_preview.py
var windowScript []byte

// windowHost shows a GTK Builder or QML document on the private display, through the toolkit's own Python binding. A toolkit may
// abort over a wrong document, and is then started again on the last good one.
type windowHost struct {
	service *Service
	spec    proc.Spec
	dir     string
	process *proc.Process
	replies *bufio.Reader
	view    string
	good    *Document
}

var (
	needsGTK4 = text.NewPattern(`<requires\b[^>]*\bversion=["']4`)
	designer  = text.NewPattern(`<ui\s+version=`)
)

func (s *Service) startWindowHost(ctx context.Context, d Document) (Host, error) {
	toolkits, probe, hint := []string{"PyQt6", "PySide6"}, "import %s.QtQuick", "python3-pyqt6.qtquick and qml6-module-qtquick"
	if KindOf(d.Abs) == "gtk" {
		toolkits, probe, hint = []string{"3.0"}, "import gi; gi.require_version('Gtk', '%s')", "python3-gi with gir1.2-gtk-3.0 or gir1.2-gtk-4.0"
	}
	if designer().MatchString(d.Text) {
		return nil, errors.New("that is a file of Qt Designer, and only those of GTK Builder have a preview")
	} else if needsGTK4().MatchString(d.Text) {
		toolkits = []string{"4.0"}
	}
	ctx, err := s.Display.Private(ctx)
	if err != nil {
		return nil, err
	}
	h, env := &windowHost{service: s}, caller.From(ctx).Env.With("QT_QUICK_BACKEND=software", "QML_DISABLE_DISK_CACHE=1")
	// The bindings are most often the system's, which the project's own Python does not see.
	own, _ := s.Backends.Toolchain(ctx, s.Backends.Table().Language["python"], filepath.Dir(d.Abs))
	for _, python := range slices.Compact([]string{own, "/usr/bin/python3"}) {
		for _, toolkit := range toolkits {
			if _, err := proc.Output(ctx, proc.Spec{Command: []string{python, "-I", "-c", fmt.Sprintf(probe, toolkit)}, Dir: "/", Env: env}); err != nil {
				continue
			} else if h.dir, err = s.Scratch.Folder(); err != nil {
				return nil, err
			}
			script, dir := filepath.Join(h.dir, "vise_preview.py"), filepath.Dir(d.Abs)
			if stampOf(dir) == "" {
				dir = h.dir
			}
			h.spec = proc.Spec{Command: []string{python, "-I", script, toolkit, d.Abs}, Dir: dir, Env: env, Pipes: true}
			return h, os.WriteFile(script, windowScript, 0o600)
		}
	}
	return nil, fmt.Errorf("no Python here has the toolkit of %s. A person can install it; Debian's packages are %s", d.Shown, hint)
}

func (h *windowHost) Done() <-chan struct{} { return nil }

func (h *windowHost) Show(ctx context.Context, d Document) (ui.Outcome, error) {
	err := h.send(ctx, d)
	if h.process == nil && h.good != nil && ctx.Err() == nil {
		if _, isFault := errors.AsType[*Fault](err); isFault {
			_ = h.send(ctx, *h.good) // the first error is the one to tell
		}
	}
	if h.process == nil || err != nil && h.good == nil {
		return ui.Outcome{}, err
	} else if err == nil {
		h.good = &d
	}
	opened, unseen := h.service.UI.Open(ctx, ui.Opening{Attach: strconv.Itoa(h.process.Pid)})
	if h.view = opened.View; unseen == nil && err == nil {
		var taken ui.Outcome
		taken, unseen = h.service.UI.Screenshot(ctx, h.view, ui.Element{}, ui.Region{})
		opened.Pictures = taken.Pictures
	}
	if err == nil {
		err = unseen
	}
	return opened, err
}

func (h *windowHost) send(ctx context.Context, d Document) (err error) {
	if h.process != nil {
		select {
		case <-h.process.Done():
			h.end()
		default:
		}
	}
	if h.process == nil {
		if h.process, err = proc.Start(h.spec); err != nil {
			return err
		}
		h.replies = bufio.NewReader(h.process.Stdout)
	}
	defer context.AfterFunc(ctx, h.process.Stop)()
	_ = json.NewEncoder(h.process.Stdin).Encode(d.Text) // the reading tells why it has ended
	line, err := h.replies.ReadBytes('\n')
	var fault Fault
	if err != nil || json.Unmarshal(line, &fault) != nil {
		ended := h.process
		h.end()
		return &Fault{Message: fmt.Sprintf("the toolkit %s over it: %s", ended.Exit(), ended.Log.Tail(3))}
	}
	if fault.Message == "" {
		return nil
	} else if fault.Path != "" {
		fault.Path = h.service.Roots.Path(fault.Path).Shown
	}
	return &fault
}

func (h *windowHost) end() {
	if h.process != nil {
		h.process.Stop()
		h.process.Stdout.Close()
		h.process = nil
	}
}

func (h *windowHost) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), limits.Detaching)
	defer cancel()
	if h.view != "" {
		_, _ = h.service.UI.Shut(ctx, h.view) // it may have been closed
	}
	h.end()
	os.RemoveAll(h.dir)
}
