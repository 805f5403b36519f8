//go:build linux

package proc

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/vise-ide/vise/internal/limits"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func shell(script string) Spec {
	return Spec{Command: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func TestAChildGetsOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("NOT_GIVEN", "leaked")
	spec := shell(`echo "$NOT_GIVEN$GIVEN $(cat) $(ls /proc/$$/fd | grep -c '^[4-9]')"; echo failed >&2; exit 3`)
	spec.Env = spec.Env.With("GIVEN=old", "GIVEN=new")
	printed, err := Output(t.Context(), spec)
	if printed != "new  0" || err == nil || err.Error() != "sh exited with code 3: failed" {
		t.Errorf("got %q, %v", printed, err)
	}
}

func TestAFailureToStartIsAnError(t *testing.T) {
	if _, err := Start(Spec{Command: []string{"sh"}}); !errors.Is(err, ErrNotFound) {
		t.Errorf("with no PATH: %v", err)
	}
	spec := shell("true")
	spec.Dir = t.TempDir() + "/absent"
	if _, err := Start(spec); err == nil || !strings.Contains(err.Error(), "could not start sh") {
		t.Errorf("with no folder: %v", err)
	}
}

func TestDescendantsEndWithTheChild(t *testing.T) {
	for name, end := range map[string]func(*Process){
		"stopped": (*Process).Stop,
		"exits":   func(p *Process) { p.Stdin.Close() },
		"killed":  func(p *Process) { _ = syscall.Kill(p.Pid, syscall.SIGKILL) },
		"cancelled": func(p *Process) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			_, _ = p.Wait(ctx)
		},
	} {
		spec := shell(`(setsid sh -c 'echo $$; exec sleep 600' &); read line`)
		spec.Pipes = true
		p, err := Start(spec)
		if err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
		grandchild, err := strconv.Atoi(strings.TrimSpace(line))
		if err != nil {
			t.Fatal(err)
		}
		end(p)
		<-p.Done()
		p.Stdout.Close()
		if err := syscall.Kill(grandchild, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("%s: the grandchild is still there (%v)", name, err)
		}
	}
}

func TestTheLogKeepsItsEndAndCountsTheRest(t *testing.T) {
	p, err := Start(shell(`head -c 5000000 /dev/zero; printf '\nthe end'`))
	if err != nil {
		t.Fatal(err)
	}
	<-p.Done()
	kept, end, dropped := p.Log.Since(0)
	if len(kept) != limits.LogSize || end != 5000008 || dropped != end-limits.LogSize || p.Log.Tail(1) != "the end" {
		t.Errorf("kept %d of %d bytes and dropped %d", len(kept), end, dropped)
	}
}

func TestDaemonsOutliveTheirRunUntilAnotherIsStopped(t *testing.T) {
	spec := shell(`setsid sleep 600 & seq 100000; echo $!`)
	spec.Daemons, spec.Log = new(Daemons), new(Buffer)
	exit, err := Run(t.Context(), spec)
	daemon, _ := strconv.Atoi(spec.Log.Tail(1))
	if err != nil || exit.Code != 0 || daemon == 0 || spec.Log.End() < 588895 || syscall.Kill(daemon, 0) != nil {
		t.Fatalf("%v, %v, after %d bytes that end in %q", exit, err, spec.Log.End(), spec.Log.Tail(2))
	}
	spec.Command = []string{"sleep", "600"}
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	if p.Stop(); syscall.Kill(daemon, 0) == nil {
		t.Error("the daemon is still there")
	}
}
