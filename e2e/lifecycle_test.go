//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/visetest"
)

const restarted = `workspace server has restarted.*jobs and debug sessions are gone; breakpoints and undo history are kept`

// withNote gives a workspace that holds one plain file, which readNote reads.
func withNote(t *testing.T) *visetest.Workspace {
	t.Helper()
	w := visetest.New(t)
	w.Write("note.txt", "hello\n")
	return w
}

func readNote(c *visetest.Client, patterns ...string) string {
	return c.OK("read", visetest.Args{"target": "note.txt"}, append(patterns, "hello")...)
}

func readNoteQuietly(t *testing.T, c *visetest.Client) {
	t.Helper()
	if answer := readNote(c); strings.Contains(answer, "restarted") {
		t.Fatalf("a client was told of a restart that cost it nothing, or was told twice:\n%s", answer)
	}
}

// withEndlessTest adds a Go test that counts its runs in a file, starts a child in a session of its
// own, and never ends.
func withEndlessTest(w *visetest.Workspace) {
	w.Write("go.mod", "module endless\n\ngo 1.22\n")
	w.Write("endless_test.go", `package endless

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestEndless(t *testing.T) {
	runs, _ := os.OpenFile("runs.txt", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	runs.WriteString("run\n")
	child := exec.Command("sleep", "987")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	child.Run()
}
`)
}

// inFlight starts a call, and gives a function that waits for its answer.
func inFlight(ctx context.Context, c *visetest.Client, tool string, args visetest.Args) func() string {
	answer := make(chan string, 1)
	go func() {
		result, err := c.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			answer <- err.Error()
			return
		}
		answer <- visetest.Text(result)
	}()
	return func() string { return <-answer }
}

// endlessTree waits until the endless test has its child, and lists all that then runs under pid.
func endlessTree(t *testing.T, pid int) []visetest.Process {
	t.Helper()
	visetest.Descendant(t, pid, "sleep 987")
	return visetest.Descendants(t, pid)
}

func killOutright(t *testing.T, pid int) {
	t.Helper()
	visetest.Signal(t, pid, syscall.SIGKILL)
	awaitExit(t, pid)
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	visetest.AwaitGone(t, visetest.Process{Pid: pid, Command: fmt.Sprint("process ", pid)})
}

func runFiles(w *visetest.Workspace) []string {
	names, _ := filepath.Glob(filepath.Join(home.Dir(w.Home).Run(), "*"))
	return names
}

func TestTenClientsAtOnceGetOneServer(t *testing.T) {
	w := withNote(t)
	var clients []*visetest.Client
	for range 10 {
		clients = append(clients, w.Connect())
	}
	if servers := w.Servers(); len(servers) > 0 {
		t.Fatalf("a handshake started a server: %+v", servers)
	}
	var answers []func() string
	for _, c := range clients {
		answers = append(answers, inFlight(t.Context(), c, "read", visetest.Args{"target": "note.txt"}))
	}
	for _, answer := range answers {
		visetest.Match(t, answer(), "hello")
	}
	w.ServerPid()
	log := w.Read(w.Servers()[0].Log)
	if strings.Count(log, "msg=serving") != 1 || strings.Count(log, "msg=call") != 10 || strings.Contains(log, "already") {
		t.Errorf("want one server with ten calls, and no other launched:\n%s", log)
	}
}

func TestKilledServerLeavesNothingAndEachClientIsTold(t *testing.T) {
	w := withNote(t)
	withEndlessTest(w)
	first, second := w.Connect(), w.Connect()
	readNote(second)
	first.OK("edit", visetest.Args{"target": "note.txt", "old": "hello", "new": "hello again"})
	answer := inFlight(t.Context(), first, "test", visetest.Args{"wait": 300})
	pid := w.ServerPid()
	tree := endlessTree(t, pid)

	killOutright(t, pid)
	visetest.AwaitGone(t, tree...)
	visetest.Match(t, answer(), "died during this call, which was not repeated")
	if runs := w.Read("runs.txt"); runs != "run\n" {
		t.Errorf("the call was repeated: %q", runs)
	}

	readNote(first, restarted)
	readNoteQuietly(t, first)
	readNote(second, restarted)
	readNoteQuietly(t, w.Connect())
	first.OK("changes", visetest.Args{"action": "undo"})
	if note := w.Read("note.txt"); note != "hello\n" {
		t.Errorf("undo after the crash left %q", note)
	}
}

func TestReadIsRepeatedWhenTheServerDiesUnderIt(t *testing.T) {
	w := withNote(t)
	withEndlessTest(w)
	waiting := make(chan struct{})
	began := sync.OnceFunc(func() { close(waiting) })
	c := w.ConnectWith(visetest.Options{Client: &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { began() },
	}})
	c.OK("test", visetest.Args{"wait": 0}, "job 1")
	pid := w.ServerPid()
	go func() {
		<-waiting
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}()
	result, err := c.Session.CallTool(t.Context(), &mcp.CallToolParams{
		Meta: mcp.Meta{"progressToken": 1}, Name: "output", Arguments: visetest.Args{"id": "job 1", "until": "exit", "wait": 300},
	})
	if err != nil {
		t.Fatal(err)
	}
	visetest.Match(t, visetest.Text(result), "(?i)no job has run", restarted)
}

func TestRecordsOfDeadServersAreCleared(t *testing.T) {
	w := withNote(t)
	readNote(w.Connect())
	pid := w.ServerPid()
	listed, _ := w.Run("ps")
	visetest.Match(t, listed, fmt.Sprintf(`^%d +\S+ +%s `, pid, w.Dir))
	killOutright(t, pid)
	visetest.Eventually(t, "ps to drop the server", func() bool {
		listed, _ = w.Run("ps")
		return listed == "No workspace server is running.\n"
	})
	if left := runFiles(w); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCancelledCallStopsItsWork(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		for _, way := range []string{"stdio", "http"} {
			t.Run(way+" "+revision, func(t *testing.T) {
				w := withNote(t)
				withEndlessTest(w)
				c := connectBy(t, w, way, visetest.Options{Revision: revision})
				readNote(c)
				ctx, cancel := context.WithCancel(t.Context())
				answer := inFlight(ctx, c, "test", visetest.Args{"wait": 300})
				tree := endlessTree(t, w.ServerPid())
				cancel()
				answer()
				visetest.AwaitGone(t, tree...)
				readNoteQuietly(t, c)
			})
		}
	}
	t.Run("interrupt", func(t *testing.T) {
		w := withNote(t)
		withEndlessTest(w)
		readNote(w.Connect())
		call := w.Command("call", "test", "wait=300")
		if err := call.Start(); err != nil {
			t.Fatal(err)
		}
		tree := endlessTree(t, w.ServerPid())
		visetest.Signal(t, call.Process.Pid, os.Interrupt)
		if err := call.Wait(); call.ProcessState.ExitCode() != 130 {
			t.Errorf("vise call ended with %v", err)
		}
		visetest.AwaitGone(t, tree...)
	})
}

func TestStopEndsWorkAndSaysSo(t *testing.T) {
	w := withNote(t)
	withEndlessTest(w)
	c := w.Connect()
	readNote(c)
	w.Run("stop")
	readNoteQuietly(t, c) // nothing was running

	answer := inFlight(t.Context(), c, "test", visetest.Args{"wait": 300})
	tree := endlessTree(t, w.ServerPid())
	stopped, _ := w.Run("stop")
	visetest.Match(t, stopped, "^Stopped the server of ")
	for _, p := range tree {
		if visetest.Alive(p.Pid) {
			t.Errorf("stop returned before the end of %s", p.Command)
		}
	}
	visetest.Match(t, answer(), "left during this call: it was stopped.*may have taken effect")
	readNote(c, restarted)
}

func TestFrozenServerNeitherHangsACallNorSurvivesStop(t *testing.T) {
	t.Parallel()
	w := withNote(t)
	withEndlessTest(w)
	c := w.Connect()
	readNote(c)
	pid := w.ServerPid()
	during := inFlight(t.Context(), c, "test", visetest.Args{"wait": 4})
	visetest.Descendant(t, pid, "vise-keeper")
	visetest.Signal(t, pid, syscall.SIGSTOP)
	c.Fails("edit", visetest.Args{"target": "note.txt", "new": "changed", "wait": 1}, "does not answer, and the call was not sent. `vise stop`")
	visetest.Match(t, during(), "does not answer, and the call may have taken effect")

	// A call that was given up on must not run when the server wakes.
	visetest.Signal(t, pid, syscall.SIGCONT)
	readNote(c)

	visetest.Signal(t, pid, syscall.SIGSTOP)
	if out, code := w.Run("stop"); code != 0 {
		t.Fatal(out)
	}
	awaitExit(t, pid)
	readNote(c, restarted)
}

// installCopy puts the binary at a path as an installer would, with a time of its own.
func installCopy(t *testing.T, w *visetest.Workspace, path string, age time.Duration) *visetest.Workspace {
	t.Helper()
	// A copy made by this process could be open for writing in a child that another test is forking.
	if out, err := exec.Command("cp", visetest.Binary(t), path+".new").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := errors.Join(os.Chtimes(path+".new", time.Time{}, time.Now().Add(-age)), os.Rename(path+".new", path)); err != nil {
		t.Fatal(err)
	}
	view := w.WithEnv()
	view.Binary = path
	return view
}

func TestNewBinaryReplacesTheServerOnceCallsHaveDrained(t *testing.T) {
	w := withNote(t)
	withEndlessTest(w)
	path := filepath.Join(t.TempDir(), "vise")
	c := installCopy(t, w, path, time.Hour).Connect()
	readNote(c)
	old := w.ServerPid()
	answer := inFlight(t.Context(), c, "test", visetest.Args{"wait": 300})
	child := visetest.Descendant(t, old, "sleep 987")

	installCopy(t, w, path, 2*time.Hour) // at the same path, even an older one is the user's choice
	readNoteQuietly(t, c)
	if w.ServerPid() != old {
		t.Fatal("the server was replaced under a call")
	}
	visetest.Signal(t, child.Pid, syscall.SIGTERM)
	visetest.Match(t, answer(), "1 passed")

	readNote(c, restarted)
	awaitExit(t, old)
	next := w.ServerPid()
	readNoteQuietly(t, c) // the old relay started the new binary, so it has no quarrel with it
	if w.ServerPid() != next {
		t.Error("the new server was replaced too")
	}
}

func TestTwoBinariesDoNotEvictEachOther(t *testing.T) {
	w := withNote(t)
	older := installCopy(t, w, filepath.Join(t.TempDir(), "vise"), 2*time.Hour).Connect()
	newer := installCopy(t, w, filepath.Join(t.TempDir(), "vise"), time.Hour).Connect()
	readNote(older)
	first := w.ServerPid()
	readNoteQuietly(t, newer)
	second := w.ServerPid()
	for range 2 {
		readNote(older)
		readNote(newer)
	}
	if last := w.ServerPid(); first == second || last != second {
		t.Errorf("the servers were %d, %d and %d; want the newer binary to take over and stay", first, second, last)
	}
}

func TestAServerWhoseBinaryIsGoneStillStartsItsOwnCommands(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can start a file that is gone")
	}
	w, path := withNote(t), filepath.Join(t.TempDir(), "vise")
	c := installCopy(t, w, path, time.Hour).Connect("--allow", "run")
	readNote(c)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	answer, _ := c.Call("preview", visetest.Args{"path": "a.gohtml", "text": "{{end}}"})
	visetest.Match(t, answer, `a.gohtml:1 unexpected \{\{end`)
}

func TestServerLeavesWhenIdleButNotWhileBusy(t *testing.T) {
	t.Parallel()
	w := withNote(t)
	withEndlessTest(w)
	c := w.Connect()
	server := startServe(t, w, "--idle", "2s")
	c.OK("test", visetest.Args{"wait": 0}, "job 1")
	child := visetest.Descendant(t, server.pid, "sleep 987")

	// Another server's idle end shows that the time has passed.
	awaitExit(t, startServe(t, w.In("other"), "--workspace", ".", "--idle", "3s").pid)
	if !visetest.Alive(server.pid) {
		t.Fatal("the server left while a job ran")
	}
	visetest.Signal(t, child.Pid, syscall.SIGTERM)
	awaitExit(t, server.pid)
	if left := runFiles(w); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	readNoteQuietly(t, c)
}

func TestServerUnderNohupOutlivesItsTerminal(t *testing.T) {
	w := withNote(t)
	shielded := w.WithEnv()
	shielded.Binary = w.Path("../shielded")
	w.Write(shielded.Binary, "#!/bin/sh\nexec nohup vise \"$@\"\n")
	if err := os.Chmod(shielded.Binary, 0o755); err != nil {
		t.Fatal(err)
	}
	server := startServe(t, shielded)
	visetest.Signal(t, server.pid, syscall.SIGHUP)
	readNote(w.Connect())
	if w.ServerPid() != server.pid {
		t.Error("the hang-up ended the server")
	}
}

func TestServerLeavesWhenItsFilesVanish(t *testing.T) {
	for name, path := range map[string]func(*visetest.Workspace) string{
		"workspace": func(w *visetest.Workspace) string { return w.Dir },
		"record":    func(w *visetest.Workspace) string { return runFiles(w)[0] },
		"socket":    func(w *visetest.Workspace) string { return runFiles(w)[1] },
		"home":      func(w *visetest.Workspace) string { return w.Home },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withNote(t)
			c := w.Connect()
			readNote(c)
			pid := w.ServerPid()
			if err := os.RemoveAll(path(w)); err != nil {
				t.Fatal(err)
			}
			w.Write("note.txt", "hello anew\n")
			readNote(c, "anew")
			awaitExit(t, pid)
			readNote(c, "anew")
		})
	}
}

func TestLongHomeGetsAPrivateShortSocket(t *testing.T) {
	w := withNote(t)
	long := w.WithEnv("VISE_HOME=" + filepath.Join(w.Home, strings.Repeat("long é ", 30)))
	t.Cleanup(func() { long.Run("stop") })
	readNote(long.Connect())
	readNote(long.WithEnv("TMPDIR=" + t.TempDir()).Connect())
	listed, _ := long.Run("ps")
	if strings.Count(listed, w.Dir) != 1 {
		t.Errorf("want one server:\n%s", listed)
	}
}

func TestSocketIsInAFolderThatOnlyItsOwnerCanEnter(t *testing.T) {
	w := withNote(t)
	run := w.In(home.Dir(w.Home).Run()).Dir // made open to all
	readNote(w.Connect())
	if info, err := os.Stat(run); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("%s: %v, %v", run, info, err)
	}
}

func TestServerSurvivesNonsenseOnItsSocket(t *testing.T) {
	w := withNote(t)
	c := w.Connect()
	readNote(c)
	pid := w.ServerPid()
	for _, nonsense := range []string{"junk\n", "{}\n[1]\n", strings.Repeat("x", 40<<20)} {
		conn, err := net.Dial("unix", runFiles(w)[1])
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, nonsense) // the server may hang up before the end
		_, _ = io.Copy(io.Discard, conn)
		conn.Close()
	}
	readNoteQuietly(t, c)
	if w.ServerPid() != pid {
		t.Error("the server died")
	}
}

func TestInProcessNeedsNoSocketAndEndsItsWork(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *visetest.Client){
		"end of input": func(_ *testing.T, c *visetest.Client) { c.Session.Close() },
		"SIGTERM":      func(t *testing.T, c *visetest.Client) { visetest.Signal(t, c.Pid, syscall.SIGTERM) },
		"SIGKILL":      func(t *testing.T, c *visetest.Client) { visetest.Signal(t, c.Pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			w := withNote(t)
			withEndlessTest(w)
			w.Write(home.Dir(w.Home).Run(), "a file, where the sockets' folder would be")
			t.Cleanup(func() { os.Remove(home.Dir(w.Home).Run()) })
			w.Connect().Fails("status", nil, "--in-process")
			c := w.Connect("--in-process")
			readNote(c)
			c.OK("test", visetest.Args{"wait": 0}, "job 1")
			tree := endlessTree(t, c.Pid)
			end(t, c)
			visetest.AwaitGone(t, tree...)
			awaitExit(t, c.Pid)
		})
	}
}
