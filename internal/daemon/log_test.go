package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/limits"
)

func TestLogIsBoundedAndKeepsItsNewestLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "server.log")
	log, err := openLog(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.file.Close()
	var all strings.Builder
	for i := 0; all.Len() < 3*limits.LogSize+5000; i++ {
		line := fmt.Sprintf("%999d\n", i)
		all.WriteString(line)
		fmt.Fprint(log, line)
	}
	old, _ := os.ReadFile(path + ".old")
	latest, _ := os.ReadFile(path)
	if kept := string(old) + string(latest); max(len(old), len(latest)) > limits.LogSize || len(kept) < limits.LogSize || !strings.HasSuffix(all.String(), kept) {
		t.Errorf("kept %d and %d bytes", len(old), len(latest))
	}
}
