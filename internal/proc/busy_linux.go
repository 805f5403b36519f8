package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// stat gives the fields that follow the name in a line of /proc, "pid (name) state ppid pgrp session
// tty …". The name may hold any character.
func stat(dir string) [][]byte {
	line, _ := os.ReadFile(dir + "/stat")
	return bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
}

// Busy reports whether, at this instant, a process on the terminal computes or waits for the disk.
// If not, they all wait for something else: input, a connection or the clock.
func (t *Terminal) Busy() bool {
	var device unix.Stat_t
	if unix.Stat(t.Name(), &device) != nil {
		return false
	}
	tty := strconv.FormatUint(device.Rdev, 10)
	processes, _ := filepath.Glob("/proc/[0-9]*")
	return slices.ContainsFunc(processes, func(process string) bool {
		fields := stat(process)
		return len(fields) >= 5 && string(fields[4]) == tty && busy(process)
	})
}

// Busy is the same for one child.
func (p *Process) Busy() bool { return busy("/proc/" + strconv.Itoa(p.Pid)) }

func busy(process string) bool {
	threads, _ := filepath.Glob(process + "/task/*")
	return slices.ContainsFunc(threads, func(thread string) bool {
		fields := stat(thread)
		return len(fields) > 0 && bytes.ContainsAny(fields[0], "RD")
	})
}
