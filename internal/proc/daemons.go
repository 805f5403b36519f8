package proc

import "sync"

// Daemons keeps alive what a build tool leaves running to make its next run quick, such as a compiler's
// server. They still end with Vise. They also end when a run that may be using them is stopped. On
// Windows and macOS they are left to end as any descendant does. The zero value is ready.
type Daemons struct {
	mu   sync.Mutex
	ends map[int]func() // by the process id of their keeper
}

func (d *Daemons) add(keeper int, end func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ends == nil {
		d.ends = map[int]func(){}
	}
	d.ends[keeper] = end
}

func (d *Daemons) remove(keeper int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.ends, keeper)
}

// End ends them all, and returns once they are gone.
func (d *Daemons) End() {
	if d == nil {
		return
	}
	d.mu.Lock()
	ends := d.ends
	d.ends = nil
	d.mu.Unlock()
	for _, end := range ends {
		end()
	}
}
