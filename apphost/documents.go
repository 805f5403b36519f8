package apphost

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// largest is the size of a document.
const largest = 8 << 20

type document struct {
	name, path string
	apply      func(string) error

	text    string // that the app has
	version int
	source  string // the file's text when it was last read, which may have failed
	stamp   string // of the file, likewise
	fault   *Result
}

// Result is what has come of a text. Its JSON field names are a promise.
type Result struct {
	Name    string `json:"name"`
	Version int    `json:"version"` // that the app has now
	// Unsaved says that the app has a design which the file lacks.
	Unsaved bool   `json:"unsaved,omitempty"`
	Error   string `json:"error,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// Document registers a file such as a template, a style sheet or some settings, and gives apply its text at once. While
// the host is on, apply gets each new text too, from another goroutine and one at a time. If it fails, it must keep to the
// last good one. A line number in its error, as in "page:3:" or "line 3", is passed on. The text has no BOM.
func (h *Host) Document(name, path string, apply func(text string) error) error {
	abs, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	d := &document{name: name, path: abs, apply: apply, stamp: stampOf(abs), version: 1}
	if d.source, err = readText(abs); err != nil {
		return err
	} else if d.text = d.source; h.find(name) != nil {
		return fmt.Errorf("apphost: there is a document %q already", name)
	} else if err := apply(d.text); err != nil {
		return err
	}
	h.mu.Lock()
	h.documents = append(h.documents, d)
	h.note(hotDesign, "registered", name, nil)
	h.touch("hotdesign/documents")
	h.mu.Unlock()
	h.offer(func(server *mcp.Server) {
		addResource(server, "hotdesign/documents/"+url.PathEscape(name), func() (any, error) { return h.read(context.Background(), named{name}) })
	})
	return nil
}

func (h *Host) all() []*document {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.documents)
}

func (h *Host) find(name string) *document {
	all := h.all()
	if at := slices.IndexFunc(all, func(d *document) bool { return d.name == name }); at >= 0 {
		return all[at]
	}
	return nil
}

func (h *Host) named(name string) (*document, error) {
	if d := h.find(name); d != nil {
		return d, nil
	}
	var names []string
	for _, d := range h.all() {
		names = append(names, d.name)
	}
	return nil, fmt.Errorf("there is no document %q, but: %s", name, strings.Join(names, ", "))
}

const bom = "\uFEFF"

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, largest+1))
	if len(raw) > largest {
		return "", fmt.Errorf("%s is larger than the limit of %d MB", path, largest>>20)
	}
	return strings.TrimPrefix(string(raw), bom), err
}

// result needs the mutex.
func (d *document) result() Result {
	if d.fault != nil {
		return *d.fault
	}
	return Result{Name: d.name, Version: d.version, Unsaved: d.text != d.source}
}

// take gives the app a text. applying is held.
func (h *Host) take(d *document, text string) (r Result) {
	err := func() (err error) {
		defer survive(&err)
		return d.apply(text)
	}()
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		return Result{Name: d.name, Version: d.version, Error: err.Error(), Line: lineOf(err, text)}
	}
	d.text, d.fault = text, nil
	d.version++
	h.touch("hotdesign/documents", "hotdesign/documents/"+url.PathEscape(d.name))
	return d.result()
}

func lineOf(err error, text string) int {
	offset := int64(-1)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	}
	if offset >= 0 {
		return 1 + strings.Count(text[:min(max(int(offset)-1, 0), len(text))], "\n")
	}
	found := regexp.MustCompile(`(?:\S:|\b[Ll]ine )(\d+)\b`).FindStringSubmatch(err.Error())
	if found == nil {
		return 0
	}
	line, _ := strconv.Atoi(found[1])
	return line
}

// refresh gives the app its file's text, if that is new. With force, it does so in the place of an unsaved design too. applying is held.
func (h *Host) refresh(d *document, force bool) Result {
	stamp := stampOf(d.path)
	source, err := readText(d.path)
	h.mu.Lock()
	known := err == nil && source == d.source && (!force || source == d.text) || err != nil && stamp == d.stamp && d.fault != nil
	// A design that another has written back may have got the file's own line endings.
	same := err == nil && !known && d.fault == nil && d.text != d.source && plain(source) == plain(d.text)
	if d.stamp = stamp; err == nil {
		d.source = source
	} else {
		d.source = "\x00" // so that whatever comes back is new
	}
	if same {
		d.text, d.fault = source, nil
		h.note(hotDesign, "saved", d.name, d.result())
	}
	r := d.result()
	h.mu.Unlock()
	if known || same {
		return r
	}
	if err != nil {
		r.Error, r.Line, r.Unsaved = err.Error(), 0, false
	} else {
		r = h.take(d, source)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.Error != "" {
		d.fault = &r
	}
	h.settle(hotReload, r)
	return r
}

func plain(text string) string {
	return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// settle records a result. The mutex is held.
func (h *Host) settle(t topic, r Result) {
	if h.last[t], h.last[studio] = &r, &r; r.Error != "" {
		h.note(t, "failed", r.Name+": "+r.Error, r)
	} else {
		h.note(t, "applied", r.Name, r)
	}
}

// watch reloads a file once it has stood still between two looks, since an editor may write it in parts.
func (h *Host) watch(ctx context.Context) {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for seen := map[*document]string{}; ; {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		for _, d := range h.all() {
			stamp := stampOf(d.path)
			h.applying.Lock()
			if stamp != d.stamp && stamp == seen[d] {
				h.refresh(d, false)
			}
			h.applying.Unlock()
			seen[d] = stamp
		}
	}
}

type named struct {
	Name string `json:"name"`
}

type reloading struct {
	Name    string `json:"name"`
	Discard bool   `json:"discard,omitempty" jsonschema:"drop an unsaved design"`
}

func (h *Host) reload(_ context.Context, a reloading) (Result, error) {
	d, err := h.named(a.Name)
	if err != nil {
		return Result{}, err
	}
	h.applying.Lock()
	defer h.applying.Unlock()
	return h.refresh(d, a.Discard), nil
}

type content struct {
	Result
	Path string `json:"path"`
	Text string `json:"text,omitempty"`
}

func (h *Host) read(_ context.Context, a named) (content, error) {
	d, err := h.named(a.Name)
	if err != nil {
		return content{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return content{d.result(), d.path, d.text}, nil
}

type design struct {
	Name    string  `json:"name"`
	Version int     `json:"version" jsonschema:"that the change is based on"`
	Text    *string `json:"text,omitempty" jsonschema:"the whole new text"`
	Old     string  `json:"old,omitempty" jsonschema:"or text that stands once in it"`
	New     string  `json:"new,omitempty" jsonschema:"and what replaces that"`
	Write   bool    `json:"write,omitempty" jsonschema:"write it to the source too"`
}

// update with neither text nor old only writes back.
func (h *Host) update(_ context.Context, a design) (Result, error) {
	d, err := h.named(a.Name)
	if err != nil {
		return Result{}, err
	}
	h.applying.Lock()
	defer h.applying.Unlock()
	// A change of the file that has not been seen yet makes a new version too.
	r := h.refresh(d, false)
	text := d.text
	switch count := strings.Count(text, a.Old); {
	case a.Version != r.Version:
		return r, fmt.Errorf("%s is at version %d, and not %d. Read it again", a.Name, r.Version, a.Version)
	case r.Error != "":
		return r, fmt.Errorf("the file of %s has a change that the app could not take, which this would hide: %s", a.Name, r.Error)
	case a.Text != nil && a.Old != "":
		return r, errors.New("give text, or old and new, not both")
	case a.Text != nil:
		text = *a.Text
	case a.Old != "" && count != 1:
		return r, fmt.Errorf("old stands %d times in %s, and must stand once", count, a.Name)
	case a.Old != "":
		text = strings.Replace(text, a.Old, a.New, 1)
	}
	if len(text) > largest {
		return r, fmt.Errorf("the text is larger than the limit of %d MB", largest>>20)
	} else if text != d.text {
		r = h.take(d, text)
	}
	if r.Error == "" && a.Write {
		if err := writeText(d.path, text); err != nil {
			return r, fmt.Errorf("the app has the change, but its source was not written: %w", err)
		}
		r = h.refresh(d, false)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.selected = d.name; r.Error != "" {
		err = fmt.Errorf("the app keeps version %d of %s: %s", r.Version, r.Name, r.Error)
	}
	h.settle(hotDesign, r)
	return r, err
}

// writeText replaces a file whole or not at all, and keeps its links, mode, BOM and line endings.
func writeText(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	info, unseen := os.Stat(path)
	if err := errors.Join(err, unseen); err != nil {
		return err
	}
	if breaks := bytes.Count(old, []byte("\n")); breaks > 0 && bytes.Count(old, []byte("\r\n")) == breaks {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	if bytes.HasPrefix(old, []byte(bom)) {
		text = bom + text
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".apphost-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.WriteString(text)
	if err := errors.Join(err, next.Chmod(info.Mode()), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
