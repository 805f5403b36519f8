//go:build !linux

package proc

// Busy is known only on Linux.
func (t *Terminal) Busy() bool { return false }

// Busy is known only on Linux.
func (p *Process) Busy() bool { return false }
