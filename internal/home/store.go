package home

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// Store replaces one of Vise's own files with a value as JSON, so that no reader sees half of it.
func Store(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
