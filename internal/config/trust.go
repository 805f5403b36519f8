package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// trust is the record of a person's consent. It lies under VISE_HOME, where no tool can write.
type trust struct {
	Format int    `json:"format"`
	SHA256 string `json:"sha256"` // of the file's text, in UTF-8 with LF
}

const trustFormat = 1

func trustIn(text string) trust {
	sum := sha256.Sum256([]byte(text))
	return trust{trustFormat, hex.EncodeToString(sum[:])}
}

func (s *Service) trustPath() string { return filepath.Join(s.Home.Workspace(s.Root), "trust.json") }

func (s *Service) trusts(text string) bool {
	var stored trust
	raw, err := os.ReadFile(s.trustPath())
	return err == nil && json.Unmarshal(raw, &stored) == nil && stored == trustIn(text)
}

// Trust puts the workspace's file in force for as long as its content stays, and gives that content.
// It refuses a file that is not valid.
func (s *Service) Trust() (string, error) {
	f, ok := s.workspaceFile()
	if !ok {
		return "", fmt.Errorf("there is no %s in %s", Name, s.Root)
	}
	list := []File{f}
	if own, ok := readFile(filepath.Join(string(s.Home), Name), ""); ok {
		list = []File{own, f}
	}
	if load(list); !list[len(list)-1].InForce {
		return "", fmt.Errorf("%s was not trusted: %s", Name, list[len(list)-1].Why)
	}
	record, _ := json.Marshal(trustIn(f.text))
	if err := os.MkdirAll(filepath.Dir(s.trustPath()), 0o700); err != nil {
		return "", err
	}
	return f.text, os.WriteFile(s.trustPath(), record, 0o600)
}

// Revoke takes the trust back.
func (s *Service) Revoke() error {
	if err := os.Remove(s.trustPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
