package manual

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/tools"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

func TestPagesAreCurrent(t *testing.T) {
	for name, want := range map[string]string{"tools.md": Tools(tools.All), "languages.md": Languages(backend.Builtin())} {
		path := filepath.Join("..", "..", "docs", name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("docs/%s is stale. Run: go generate ./internal/manual", name)
		}
	}
}
