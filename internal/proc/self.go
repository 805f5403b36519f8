package proc

import (
	"fmt"
	"os"
	"runtime"
)

// Self gives a path by which this binary can be started. A server may outlive its file, as after `go run`.
func Self() (string, error) {
	path, err := os.Executable()
	if _, gone := os.Stat(path); gone != nil && runtime.GOOS == "linux" {
		return fmt.Sprintf("/proc/%d/exe", os.Getpid()), nil
	}
	return path, err
}
