package proc

import (
	"bytes"
	"os"
	"path/filepath"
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
	for _, process := range processes {
		if fields := stat(process); len(fields) < 5 || string(fields[4]) != tty {
			continue
		}
		threads, _ := filepath.Glob(process + "/task/*")
		for _, thread := range threads {
			if fields := stat(thread); len(fields) > 0 && bytes.ContainsAny(fields[0], "RD") {
				return true
			}
		}
	}
	return false
}
