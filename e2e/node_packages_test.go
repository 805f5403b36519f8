package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1" //nolint:gosec // The registry's format has it.
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// npmFeed serves two versions of the package greeter, and cannot search.
func npmFeed(t *testing.T) string {
	mux, versions := http.NewServeMux(), map[string]any{}
	feed := httptest.NewServer(mux)
	t.Cleanup(feed.Close)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive, manifest, path := tar.NewWriter(zipped), fmt.Sprintf(`{"name":"greeter","version":%q}`, version), "/greeter/-/greeter-"+version+".tgz"
		must(t, archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))}))
		_, err := archive.Write([]byte(manifest))
		must(t, errors.Join(err, archive.Close(), zipped.Close()))
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed.Bytes()) })
		versions[version] = map[string]any{"name": "greeter", "version": version, "dist": map[string]string{"tarball": feed.URL + path, "shasum": fmt.Sprintf("%x", sha1.Sum(packed.Bytes()))}}
	}
	mux.HandleFunc("/greeter", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"name": "greeter", "dist-tags": map[string]string{"latest": "2.0.0"}, "versions": versions})
	})
	return feed.URL
}

func TestNodePackagesByLockFile(t *testing.T) {
	for manager, lock := range map[string][2]string{"npm": {"package-lock.json", "{}"}, "pnpm": {"pnpm-lock.yaml", "lockfileVersion: '9.0'\n"}, "yarn": {"yarn.lock", ""}} {
		t.Run(manager, func(t *testing.T) {
			visetest.NeedsCommand(t, manager)
			t.Parallel()
			w, feed := visetest.New(t), npmFeed(t)
			w.Write("package.json", "{\n\t\"name\": \"shop\",\n\t\"version\": \"1.0.0\"\n}\n")
			w.Write(lock[0], lock[1])
			c := w.WithEnv("NPM_CONFIG_REGISTRY="+feed, "npm_config_registry="+feed, "YARN_REGISTRY="+feed, "npm_config_update_notifier=false", "YARN_DISABLE_SELF_UPDATE_CHECK=true",
				"npm_config_cache="+w.Path("../cache"), "YARN_CACHE_FOLDER="+w.Path("../cache"), "npm_config_store_dir="+w.Path("../store"), "npm_config_cache_dir="+w.Path("../cache")).Connect()
			c.OK("projects", nil, "manager "+manager)
			c.OK("packages", slow(visetest.Args{"action": "search", "name": "greeter"}), `greeter 2\.0\.0`)
			c.OK("packages", slow(visetest.Args{"action": "add", "name": "greeter", "version": "1.0.0", "dev": true}), `greeter \^?1\.0\.0`)
			visetest.Match(t, w.Read(lock[0]), "greeter")
			c.OK("packages", slow(visetest.Args{"action": "update", "name": "greeter"}), `2\.0\.0`)
			visetest.Match(t, w.Read("package.json"), `(?s)devDependencies.*2\.0\.0`)
			c.Fails("packages", slow(visetest.Args{"action": "add", "name": "absent;touch x"}))
			c.OK("packages", slow(visetest.Args{"action": "remove", "name": "greeter"}))
			if strings.Contains(w.Read("package.json"), "greeter") {
				t.Error(w.Read("package.json"))
			}
		})
	}
}

func TestNodeWorkspacesKeepTheirLayout(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	w.Write("package.json", "\ufeff{\r\n\t\"name\": \"all\",\r\n\t\"workspaces\": [\"app\"]\r\n}\r\n")
	w.Write("app/package.json", "{\r\n    \"name\": \"app\",\r\n    \"dependencies\": {}\r\n}")
	c, before := w.Connect(), w.Snapshot()
	change := func(action, project string) {
		c.OK("project_edit", slow(visetest.Args{"action": action, "project": project, "item": "base"}))
	}
	change("add_project", "")
	change("add_reference", "app")
	visetest.Match(t, w.Read("package.json"), `\["app", "base"\]`)
	visetest.Match(t, w.Read("app/package.json"), "\\{\r\n        \"base\": \"\\*\"\r\n    \\}")
	c.OK("projects", visetest.Args{"project": "app"}, `uses.* base`)
	change("remove_reference", "app")
	change("remove_project", "")
	for name, content := range before {
		if w.Read(name) != content {
			t.Errorf("%s holds %q", name, w.Read(name))
		}
	}
}
