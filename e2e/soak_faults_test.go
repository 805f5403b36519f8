//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/net"
	"golang.org/x/sys/unix"

	"github.com/vise-ide/vise/internal/visetest"
)

// soakFaults come in this order, less those whose victim does not run just then. A back end is known by a word of its command.
var soakFaults = []string{
	"gopls garbled", "server killed", "--headless garbled", "dlv killed", "gopls killed", "--headless killed",
	"server frozen", "dlv garbled", "gopls frozen", "--headless frozen", "dlv frozen",
}

// strike kills, freezes or garbles a back end; or kills or freezes the server.
func (s *soak) strike(random *rand.Rand, server bool) {
	servers := s.w.Servers()
	if len(servers) != 1 {
		return
	}
	victims := map[string]int{}
	for _, p := range visetest.Descendants(s.t, servers[0].Pid) {
		s.seen[p.Pid] = p
		for _, name := range []string{"gopls", "dlv", "--headless"} {
			if strings.Contains(p.Command, name) {
				victims[name] = cmp.Or(victims[name], p.Pid)
			}
		}
	}
	if server {
		victims["server"] = servers[0].Pid
	}
	var victim, how string
	for try := 0; try < len(soakFaults) && victims[victim] == 0; try++ {
		victim, how, _ = strings.Cut(soakFaults[s.strikes%len(soakFaults)], " ")
		s.strikes++
	}
	const garbage = "Content-Length: 9\r\n\r\n{garbage\x00\xff"
	var err error // of a victim that has just ended, or of a system that lends no descriptors
	switch pid := victims[victim]; {
	case pid == 0:
		return
	case how == "killed":
		err = syscall.Kill(pid, syscall.SIGKILL)
	case how == "frozen":
		err = syscall.Kill(pid, syscall.SIGSTOP)
		time.AfterFunc(time.Duration(random.IntN(6000))*time.Millisecond, func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	case victim == "gopls":
		err = os.WriteFile(fmt.Sprintf("/proc/%d/fd/1", pid), []byte(garbage), 0)
	default:
		err = sendAs(pid, servers[0].Pid, garbage)
	}
	if err != nil {
		how += ": " + err.Error()
	}
	s.note(victim + " " + how)
}

// sendAs writes into a back end's end of its TCP connection to the server.
func sendAs(backEnd, server int, text string) error {
	ofServer, _ := net.ConnectionsPid("tcp", int32(server))
	ofBackEnd, _ := net.ConnectionsPid("tcp", int32(backEnd))
	at := slices.IndexFunc(ofBackEnd, func(c net.ConnectionStat) bool {
		return slices.ContainsFunc(ofServer, func(s net.ConnectionStat) bool { return s.Laddr == c.Raddr && s.Raddr == c.Laddr })
	})
	if at < 0 {
		return syscall.ENOTCONN
	}
	handle, err := unix.PidfdOpen(backEnd, 0)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	socket, err := unix.PidfdGetfd(handle, int(ofBackEnd[at].Fd), 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	return unix.Send(socket, []byte(text), unix.MSG_NOSIGNAL)
}
