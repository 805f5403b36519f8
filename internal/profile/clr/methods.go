package clr

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// Frame is a call in a stack. File is "" where the assembly has no portable PDB beside it.
type Frame struct {
	Function string
	File     string
	Line     int
}

// A method is one compiled version of a method.
type method struct {
	start, size uint64
	name        string
	module      uint64
	token       int
	offsets     []offset // by native offset
}

type offset struct{ native, il int }

// symbols turns instruction pointers into frames, by the rundown with which a trace ends.
type symbols struct {
	methods []method // by start
	modules map[uint64]string
	pdbs    map[uint64]*pdb
	frames  map[uint64]Frame
}

func newSymbols(t *trace) *symbols {
	const methodEvent, offsetsEvent, moduleEvent = 144, 150, 154
	s := &symbols{modules: map[uint64]string{}, pdbs: map[uint64]*pdb{}, frames: map[uint64]Frame{}}
	stateMachine := regexp.MustCompile(`\+<(.+)>d(__\d+)?(\[.*\]|` + "`" + `.*)?\.MoveNext$`) // of an async method or an iterator
	// The offsets of a method's version come just before the version itself.
	pending := map[uint64][]offset{}
	for _, e := range t.events {
		c := &cursor{data: e.payload}
		switch id := c.number(8); e.eventKind {
		case eventKind{rundownProvider, offsetsEvent}:
			c.take(8 + 1)
			pending[id] = readOffsets(c)
		case eventKind{rundownProvider, methodEvent}:
			m := method{module: c.number(8), start: c.number(8), size: c.number(4), token: c.uint32(), offsets: pending[id]}
			c.take(4)
			m.name = stateMachine.ReplaceAllString(c.string()+"."+c.string(), ".$1")
			s.methods = append(s.methods, m)
			delete(pending, id)
		case eventKind{rundownProvider, moduleEvent}:
			c.take(8 + 4 + 4)
			s.modules[id] = c.string()
		}
	}
	slices.SortFunc(s.methods, func(a, b method) int { return cmp.Compare(a.start, b.start) })
	return s
}

func readOffsets(c *cursor) []offset {
	offsets := make([]offset, c.uint16())
	for i := range offsets {
		offsets[i].il = int(int32(c.number(4)))
	}
	for i := range offsets {
		offsets[i].native = c.uint32()
	}
	offsets = slices.DeleteFunc(offsets, func(o offset) bool { return o.il < 0 }) // a prologue or an epilogue
	slices.SortStableFunc(offsets, func(a, b offset) int { return a.native - b.native })
	return offsets
}

func (s *symbols) stack(pointers []uint64) (stack []Frame) {
	for _, pointer := range pointers {
		f, known := s.frames[pointer]
		if !known {
			f = s.frameAt(pointer - 1) // each is where a call returns to
			s.frames[pointer] = f
		}
		if f.Function != "" {
			stack = append(stack, f)
		}
	}
	return stack
}

func (s *symbols) frameAt(pointer uint64) Frame {
	at := sort.Search(len(s.methods), func(i int) bool { return s.methods[i].start > pointer }) - 1
	if at < 0 || pointer >= s.methods[at].start+s.methods[at].size {
		return Frame{}
	}
	m, il := s.methods[at], 0
	for _, o := range m.offsets {
		if o.native <= int(pointer-m.start) {
			il = o.il
		}
	}
	if s.pdbs[m.module] == nil {
		assembly := s.modules[m.module]
		data, _ := os.ReadFile(strings.TrimSuffix(assembly, filepath.Ext(assembly)) + ".pdb") // most libraries have none
		s.pdbs[m.module] = readPDB(data)
	}
	file, line := s.pdbs[m.module].line(m.token, il)
	return Frame{m.name, file, line}
}
