package project

// Coverage says, for each file by its absolute path, which of the lines that hold code have run.
type Coverage map[string]map[int]bool

// Add records a line, counted from 1. It has run if any report says so.
func (c Coverage) Add(path string, line int, ran bool) {
	if c[path] == nil {
		c[path] = map[int]bool{}
	}
	c[path][line] = c[path][line] || ran
}
