package daemon

import (
	"io"
	"os"
	"path/filepath"

	"github.com/vise-ide/vise/internal/limits"
)

// logFile is a log that moves its content to a second file when it is full. It is emptied in place,
// not renamed, because a detached server's stderr is the same file, and a crash is written there.
type logFile struct{ file *os.File }

func openLog(path string) (logFile, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return logFile{f}, err
}

// OpenLog opens a log of bounded size, and makes its folder.
func OpenLog(path string) (io.WriteCloser, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return openLog(path)
}

func (l logFile) Close() error { return l.file.Close() }

func (l logFile) Write(line []byte) (int, error) {
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(len(line)) > limits.LogSize {
		if old, err := os.ReadFile(l.file.Name()); err == nil {
			_ = os.WriteFile(l.file.Name()+".old", old, 0o600) // the newest lines matter more
		}
		if err := os.Truncate(l.file.Name(), 0); err != nil {
			return 0, err
		}
	}
	return l.file.Write(line)
}
