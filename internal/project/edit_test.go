package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vise-ide/vise/internal/roots"
)

func TestAPlanRevertsNoLaterSave(t *testing.T) {
	dir, began := t.TempDir(), time.Now().Add(-time.Minute)
	path := filepath.Join(dir, "a.csproj")
	if err := os.WriteFile(path, []byte("saved"), 0o644); err != nil {
		t.Fatal(err)
	}
	s := &Service{Host: Host{Roots: &roots.Roots{Workspace: dir}}}
	if _, err := s.apply(t.Context(), EditPlan{Files: map[string]string{path: "planned"}}, began); err == nil || !strings.Contains(err.Error(), "a.csproj was saved") {
		t.Errorf("it gives %v", err)
	}
}
