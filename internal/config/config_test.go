package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/home"
)

func service(t *testing.T) *Service {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &Service{Home: home.Dir(t.TempDir()), Root: root, Backends: new(backend.Finder)}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTrustFormat1(t *testing.T) {
	s := service(t)
	write(t, filepath.Join(s.Root, Name), "[task.a]\ncommand = ['a']\n")
	write(t, s.trustPath(), `{"format":1,"sha256":"b5aeec53c003e85758f6fdad93053a52ae59b1777866b666992221f997a2c9ae"}`)
	if files := s.Refresh(); len(files) != 1 || !files[0].InForce || s.Backends.Table().Task["a"] == nil {
		t.Errorf("the file is not in force: %+v", files)
	}
}

func TestEachClientIsToldOnceOfAnIgnoredFile(t *testing.T) {
	s := service(t)
	write(t, filepath.Join(s.Root, Name), "[task.a]\ncommand = ['a']\n")
	if s.Notice("a") == "" || s.Notice("a") != "" || s.Notice("b") == "" {
		t.Error("each client must be told, and only once")
	}
	write(t, filepath.Join(string(s.Home), Name), "[task.b]\n")
	if notice := s.Notice("a"); !strings.Contains(notice, "[task.b]: it has no command") || len(s.Backends.Table().Task) > 0 {
		t.Errorf("after a change, the notice is %q", notice)
	}
}
