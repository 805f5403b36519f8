package nodedebug

import (
	"context"
	"encoding/base64"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/sourcemaps"
)

// website finds the files of the scripts that a browser's page has loaded. No server says which those are, so it goes by
// the ends of their paths.
type website struct {
	dir   string
	files func() map[string][]string // by base name
}

func newWebsite(dir string) *website {
	return &website{dir, sync.OnceValue(func() map[string][]string {
		const most = 200000
		files, count := map[string][]string{}, 0
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error { // what cannot be read is left out
			switch count++; {
			case count > most:
				return fs.SkipAll
			case err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
				return fs.SkipDir
			case err == nil && !entry.IsDir():
				files[entry.Name()] = append(files[entry.Name()], name)
			}
			return nil
		})
		return files
	})}
}

// find gives the file whose path has the longest end in common with a name, and of several, the shortest. If there is none,
// as for a bundle that is only in a server's memory, it gives where one would be.
func (w *website) find(name string) string {
	parts := strings.Split(filepath.ToSlash(name), "/")
	best, longest := filepath.Join(w.dir, filepath.FromSlash(path.Clean("/"+filepath.ToSlash(name)))), 0
	for _, file := range w.files()[parts[len(parts)-1]] {
		own, common := strings.Split(filepath.ToSlash(file), "/"), 1
		for common < min(len(own), len(parts)) && own[len(own)-1-common] == parts[len(parts)-1-common] {
			common++
		}
		if !slices.Contains(parts, "node_modules") && (common > longest || common == longest && len(file) < len(best)) {
			best, longest = file, common
		}
	}
	return sourcemaps.Path(best)
}

// path gives the file of a script, or "" for one from another machine.
func (w *website) path(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Scheme, "http") || !loopback.Is(u.Hostname()) || strings.HasSuffix(u.Path, "/") {
		return ""
	}
	for _, marker := range []string{sourcemaps.ServedFiles, "/@fs"} { // the second is Vite's
		if rest, ok := strings.CutPrefix(u.Path, marker); ok && strings.Contains(rest, "/") {
			return sourcemaps.Path((&url.URL{Scheme: "file", Path: rest[strings.IndexByte(rest, '/'):]}).String())
		}
	}
	if strings.HasPrefix(u.Path, "/@") { // a dev server's own
		return ""
	}
	return w.find(u.Path)
}

// sourceMap reads a script's map from beside its file, or else from its server.
func (w *website) sourceMap(ctx context.Context, s *script) (*sourcemaps.Map, error) {
	m, err := sourcemaps.Load(s.path, s.MapURL, w.dir)
	if err != nil && !strings.HasPrefix(s.MapURL, "data:") {
		m, err = sourcemaps.Load(s.path, "data:;base64,"+base64.StdEncoding.EncodeToString(fetch(ctx, s.URL, s.MapURL)), w.dir)
	}
	for i := 0; err == nil && i < len(m.Sources); i++ {
		if _, missing := os.Stat(m.Sources[i]); missing != nil && !isLibrary(m.Sources[i]) {
			m.Sources[i] = w.find(strings.TrimPrefix(m.Sources[i], w.dir))
		}
	}
	return m, err
}

// fetch gives nothing unless the map is on the script's own server.
func fetch(ctx context.Context, script, reference string) []byte {
	ctx, cancel := context.WithTimeout(ctx, limits.InspectorOpening)
	defer cancel()
	base, _ := url.Parse(script) // it has been parsed before
	u, err := base.Parse(reference)
	if err != nil || u.Host != base.Host {
		return nil
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	raw, _ := io.ReadAll(io.LimitReader(response.Body, limits.AdapterMessage)) // what is cut fails as JSON
	return raw
}

// attachPage makes a thread of a page, with the frames that share its process.
func (a *adapter) attachPage(ctx context.Context, address string) (t *thread, err error) {
	a.website, t = newWebsite(a.dir), a.newThread("page")
	if t.Client, err = cdp.Dial(ctx, address, t.receive); err != nil {
		return nil, err
	}
	t.start()
	// By this reply all its scripts have been named, so that a breakpoint is in its place once it has been set.
	return t, t.Send("Runtime.getIsolateId", nil).Wait(ctx, nil)
}
