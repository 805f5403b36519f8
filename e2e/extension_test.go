//go:build unix

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// codeServer installs the packed extension in a code-server of the test's own, and gives that one's address.
func codeServer(t *testing.T, w *visetest.Workspace) string {
	program := os.Getenv("VISE_TEST_CODE_SERVER")
	if program == "" {
		visetest.Unavailable(t, errors.New("VISE_TEST_CODE_SERVER is not set; scripts/test sets it"))
	}
	visetest.NeedsCommand(t, "vsce", "chromium")
	own := w.Path("../code")
	w.Write(own+"/data/User/settings.json", `{"workbench.startupEditor": "none", "workbench.secondarySideBar.defaultVisibility": "hidden", "telemetry.telemetryLevel": "off"}`)
	w.Write(own+"/data/Machine/settings.json", fmt.Sprintf(`{"vise.path": %q, "vise.review": true}`, w.Binary))
	env := w.Env.With("PATH="+filepath.Dir(program)+":"+w.Env.Get("PATH"), "HOME="+own, "CLAUDE_CONFIG_DIR="+own, "EXTENSIONS_GALLERY={}")
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.Env = filepath.Join(visetest.Repository(), "editors", "vscode"), env
		return cmd
	}
	for _, cmd := range []*exec.Cmd{
		command("vsce", "package", "--no-dependencies", "--out", own+"/vise.vsix"),
		command(program, "--user-data-dir", own+"/data", "--extensions-dir", own+"/extensions", "--install-extension", own+"/vise.vsix"),
	} {
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	server := command(program, "--user-data-dir", own+"/data", "--extensions-dir", own+"/extensions", "--auth", "none", "--bind-addr", "127.0.0.1:0", "--session-socket", w.Home+"/code.sock",
		"--disable-telemetry", "--disable-update-check", "--disable-workspace-trust")
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		all := visetest.Descendants(t, server.Process.Pid)
		_ = server.Process.Kill() // each may have left
		for _, child := range all {
			if process, err := os.FindProcess(child.Pid); err == nil {
				_ = process.Kill()
			}
		}
		_ = server.Wait()
		visetest.AwaitGone(t, all...)
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return address
		}
	}
	t.Fatal("code-server has not started")
	return ""
}

func TestTheExtensionInCodeServer(t *testing.T) {
	w := visetest.New(t)
	w.Write("a.txt", "one\ntwo\n")
	c, address := w.Connect(), codeServer(t, w)
	page := visetest.Browse(t, address+"?"+url.Values{"folder": {w.Dir}}.Encode())
	status := func(want string) {
		t.Helper()
		visetest.Eventually(t, want, func() bool { return strings.Contains(c.OK("status", nil), want) })
	}
	choose := func(label string) {
		t.Helper()
		page.Click(fmt.Sprintf(`.quick-input-list .monaco-list-row[aria-label*=%q]`, label))
	}
	command := func(label string) {
		t.Helper()
		page.Press("F1")
		page.Await(`document.activeElement.value === ">"`)
		page.Type(label)
		choose(label)
	}
	page.Click(`.explorer-item`)
	page.Click(".view-line")
	status("The person's cursor is at a.txt:1")
	command("Select All")
	status("The person has selected a.txt:1-2")

	command("Vise: Open the Panel")
	status("A person is watching")

	page.Click(".view-line")
	command("MCP: List Servers")
	choose("Stopped")
	choose("Start Server")
	status("Review is on") // as its settings ask of the server that it starts
}
