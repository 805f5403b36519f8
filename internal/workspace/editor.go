package workspace

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/vise-ide/vise/internal/running"
	"github.com/vise-ide/vise/internal/text"
)

// EditorFile is the file, in a workspace's own folder, in which an editor says where a person is.
const EditorFile = "editor.json"

// Selection is a person's place in their editor. Its JSON field names are a promise.
type Selection struct {
	Path  string   `json:"path"`
	Start text.Pos `json:"start"`
	End   text.Pos `json:"end"`
	Dirty bool     `json:"dirty,omitempty"` // the editor has changes to the file that are not on disk
	Pid   int      `json:"pid,omitempty"`   // of the editor, with which it ends
}

// Selection gives that place, if an editor is open on a file that the caller may read.
func (w *Workspace) Selection(ctx context.Context) *Selection {
	var s Selection
	raw, _ := os.ReadFile(filepath.Join(w.StateDir, EditorFile)) // no editor has been here
	if json.Unmarshal(raw, &s) != nil || s.Path == "" || !running.Exists(ctx, s.Pid) {
		return nil
	}
	path, err := w.Roots.Own(ctx, s.Path)
	if err != nil {
		return nil
	}
	s.Path, s.Pid = path.Shown, 0
	return &s
}
