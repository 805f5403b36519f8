// Package sourcemaps finds the source of generated JavaScript. Lines and columns count from 0, in
// UTF-16 units, as V8 and the maps themselves have them.
package sourcemaps

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sourcemap/sourcemap"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// Map is the source map of one script.
type Map struct {
	// Sources are absolute paths with their links resolved. They need not exist.
	Sources []string

	consumer func() *sourcemap.Consumer // nil if the mappings are broken; they are decoded on first use
}

// ServedFiles starts the path of a URL at which Vise serves a file. A secret and the file's absolute path follow.
const ServedFiles = "/vise-files-"

// Place is a place in a source.
type Place struct {
	Path         string
	Line, Column int
}

// Path gives the file that a script's URL or path names, with its links resolved; or "".
func Path(address string) string {
	if u, err := url.Parse(address); err == nil && u.Scheme == "file" {
		if address = u.Path; filepath.VolumeName(strings.TrimPrefix(address, "/")) != "" {
			address = address[1:]
		}
	}
	if !filepath.IsAbs(address) {
		return ""
	}
	if resolved, err := roots.Resolve(filepath.Clean(address)); err == nil {
		return resolved
	}
	return filepath.Clean(address)
}

// Load reads the map that the script at a path refers to: a data URL, or a file. Nothing is fetched
// from a network. A bundler's webpack:// names start at the folder project.
func Load(script, reference, project string) (*Map, error) {
	dir, content := filepath.Dir(script), ""
	if header, data, ok := strings.Cut(reference, ","); ok && strings.HasPrefix(header, "data:") {
		if content, _ = url.PathUnescape(data); strings.HasSuffix(header, ";base64") {
			raw, _ := base64.StdEncoding.DecodeString(data) // what is broken fails as JSON
			content = string(raw)
		}
	} else {
		file := locate(dir, reference)
		dir, content = filepath.Dir(file), files.Text(file)
	}
	var raw struct {
		Root     string   `json:"sourceRoot,omitempty"`
		Sources  []string `json:"sources"`
		Mappings string   `json:"mappings"`
	}
	if err := json.Unmarshal([]byte(content), &raw); err != nil {
		return nil, err
	}
	if raw.Mappings == "" {
		return nil, errors.New("the source map has no mappings")
	}
	m := new(Map)
	for i, source := range raw.Sources {
		if raw.Root != "" && Path(source) == "" {
			source = strings.TrimSuffix(raw.Root, "/") + "/" + source
		}
		base := dir
		if bundled, ok := strings.CutPrefix(source, "webpack://"); ok {
			_, source, _ = strings.Cut(bundled, "/")
			base = project
		}
		// The library would take each name for a URL, which a path with "%" or a drive is not.
		m.Sources, raw.Sources[i] = append(m.Sources, locate(base, source)), strconv.Itoa(i)
	}
	raw.Root = ""
	m.consumer = sync.OnceValue(func() *sourcemap.Consumer {
		plain, _ := json.Marshal(raw)
		consumer, _ := sourcemap.Parse("", plain)
		return consumer
	})
	return m, nil
}

// locate resolves a name that should be a URL, and is often a plain path.
func locate(dir, name string) string {
	if path := Path(name); path != "" {
		return path
	}
	if unescaped, err := url.PathUnescape(name); err == nil && !roots.Exists(filepath.Join(dir, name)) {
		name = unescaped
	}
	return Path(filepath.Join(dir, name))
}

const endOfLine = math.MaxInt32

// Source gives the place that some generated code came from. Code before the first mapping of its
// line counts as that mapping's; a line with none, such as a compiler's helper, has no source.
func (m *Map) Source(line, column int) (Place, bool) {
	// The library answers with the nearest mapping before, also from an earlier line.
	inherited := m.nearest(line-1, endOfLine)
	found := m.nearest(line, column)
	if found == inherited {
		found = m.nearest(line, sort.Search(endOfLine, func(c int) bool { return m.nearest(line, c) != inherited }))
	}
	return found, found != inherited && found.Path != ""
}

func (m *Map) nearest(line, column int) (found Place) {
	defer func() { _ = recover() }() // the library trusts a mapping's index into the sources
	if consumer := m.consumer(); consumer != nil {
		if source, _, sourceLine, sourceColumn, ok := consumer.Source(line+1, column); ok {
			if index, err := strconv.Atoi(source); err == nil {
				found = Place{m.Sources[index], sourceLine - 1, sourceColumn}
			}
		}
	}
	return found
}
