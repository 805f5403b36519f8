//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// A sample is a tiny project in which `use` refers to what `define` defines.
type sample struct {
	server, command, extension string
	define, use                string // each takes a name
}

var samples = []sample{
	{"gopls", "gopls", "go", "package a\n\nconst %s = 1\n", "package a\n\nvar _ = %s\n"},
	{"pyright", "pyright-langserver", "py", "%s = 1\n", "import define\n\nprint(define.%s)\n"},
}

func eachSample(t *testing.T, test func(*testing.T, sample, *visetest.Workspace)) {
	for _, s := range samples {
		t.Run(s.server, func(t *testing.T) {
			visetest.Needs(t, s.server)
			t.Parallel()
			w := visetest.New(t)
			w.Write("go.mod", "module a\n\ngo 1.22\n")
			w.Write("define."+s.extension, fmt.Sprintf(s.define, "limit"))
			w.Write("use."+s.extension, fmt.Sprintf(s.use, "limit"))
			test(t, s, w)
		})
	}
}

var limitReferences = visetest.Args{"target": "limit", "to": "references", "wait": cold}

// Each round rewrites a file to the same size within the same instant, or creates or removes one.
func TestNoAnswerIsStale(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample, w *visetest.Workspace) {
		c, extra := w.Connect(), "extra."+s.extension
		for round := range 40 {
			name := fmt.Sprintf("name%02d", round)
			w.Write("define."+s.extension, fmt.Sprintf(s.define, name))
			c.OK("diagnostics", visetest.Args{"wait": cold}, `^1 error`)
			w.Write("use."+s.extension, fmt.Sprintf(s.use, name))
			w.Write(extra, fmt.Sprintf(s.use, name))
			c.OK("navigate", visetest.Args{"target": name, "to": "references"}, `has 2 references\.`)
			if err := os.Remove(w.Path(extra)); err != nil {
				t.Fatal(err)
			}
			c.OK("navigate", visetest.Args{"target": name, "to": "references"}, `has 1 reference\.`)
			c.OK("diagnostics", nil, `^No errors in 2 files`)
		}
	})
}

func TestAKilledLanguageServerLeavesNothingAndIsRestarted(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample, w *visetest.Workspace) {
		c := w.Connect()
		c.OK("navigate", limitReferences, `has 1 reference\.`)
		all := visetest.Descendants(t, w.ServerPid())
		visetest.Signal(t, visetest.Descendant(t, w.ServerPid(), s.command).Pid, syscall.SIGKILL)
		visetest.AwaitGone(t, all...)

		w.Write("more."+s.extension, fmt.Sprintf(s.use, "limit"))
		c.OK("navigate", limitReferences, `has 2 references\.`)
	})
}

func TestAFrozenLanguageServerHoldsUpNoCall(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample, w *visetest.Workspace) {
		c := w.Connect()
		c.OK("navigate", limitReferences, `has 1 reference\.`)
		pid := visetest.Descendant(t, w.ServerPid(), s.command).Pid
		visetest.Signal(t, pid, syscall.SIGSTOP)
		c.Fails("navigate", visetest.Args{"target": "limit", "to": "references", "wait": 1}, s.server+" has not answered")
		c.OK("edit", visetest.Args{"target": "use." + s.extension, "old": "limit", "new": "limix", "wait": 4}, "^Applied edit 1 .* Its errors are unknown: "+s.server)

		visetest.Signal(t, pid, syscall.SIGCONT)
		c.OK("diagnostics", nil, `^1 error`)
	})
}

// The real gopls runs behind a filter that ends it when it is asked for references.
func TestACrashIsNeverShownAsAnEmptyAnswer(t *testing.T) {
	visetest.Needs(t, "gopls", "pytest") // the second, for its Python
	t.Parallel()
	w := visetest.New(t)
	w.Write("go.mod", "module a\n\ngo 1.22\n")
	w.Write("a.go", "package a\n\nconst limit = 1\n\nvar _ = limit\n")
	gopls, err := filepath.Glob(filepath.Join(w.Home, "backends", "gopls-*", "bin", "gopls"))
	if len(gopls) == 0 {
		gopls = make([]string, 1)
		gopls[0], err = exec.LookPath("gopls")
	}
	if err == nil {
		gopls[0], err = filepath.EvalSymlinks(gopls[0])
	}
	bin := filepath.Join(filepath.Dir(w.Dir), "bin")
	w.Write(filepath.Join(bin, "gopls"), strings.ReplaceAll(`#!/usr/bin/env python3
import os, subprocess, sys
gopls = subprocess.Popen(["GOPLS"], stdin=subprocess.PIPE, bufsize=0)
while (message := os.read(0, 1 << 20)) and b"textDocument/references" not in message:
    gopls.stdin.write(message)
sys.exit("out of memory")
`, "GOPLS", gopls[0]))
	if err := errors.Join(err, os.Chmod(filepath.Join(bin, "gopls"), 0o755), os.Remove(filepath.Join(w.Home, "backends"))); err != nil {
		t.Fatal(err)
	}
	c := w.WithEnv("PATH=" + bin + ":" + w.Env.Get("PATH")).Connect()
	c.Fails("navigate", limitReferences, "gopls crashed", "out of memory")
}
