package proc

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// selfPath still names this binary after an upgrade has replaced its file.
func selfPath() (string, error) { return "/proc/self/exe", nil }

const adopts = true

// adoptOrphans makes every descendant whose parent dies a child of the keeper.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the group kill remains
	_ = os.WriteFile("/proc/self/comm", []byte(keeperName), 0)
}

func childAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killOrphans kills the keeper's children until it has none. Each death may hand it more. It gives
// up on what it cannot kill, such as a program that changed its user.
func killOrphans() {
	for giveUp := time.Now().Add(5 * time.Second); time.Now().Before(giveUp); {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid == 0 {
			for _, orphan := range childrenOf(os.Getpid()) {
				_ = syscall.Kill(orphan, syscall.SIGKILL)
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// childrenOf scans /proc, since many kernels are built without /proc/PID/task/TID/children.
func childrenOf(parent int) []int {
	entries, _ := os.ReadDir("/proc")
	var children []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if fields := stat("/proc/" + entry.Name()); len(fields) > 1 && string(fields[1]) == strconv.Itoa(parent) {
			children = append(children, pid)
		}
	}
	return children
}
