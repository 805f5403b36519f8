package profile

import (
	"cmp"
	"slices"

	"github.com/vise-ide/vise/internal/sourcemaps"
)

// A v8Recording is what one Node process gave. The types below are those of the DevTools protocol.
type v8Recording struct {
	Last, Peak v8Profile
	Scripts    []v8Script // those with a source map
}

type v8Script struct{ ScriptID, URL, SourceMapURL string }

type v8Profile struct {
	Nodes              []v8TimeNode
	StartTime, EndTime int64 // microseconds
	Head               *v8HeapNode
}

type v8TimeNode struct {
	ID, HitCount  int64
	CallFrame     v8Frame
	Children      []int64
	PositionTicks []struct {
		Line  int // from 1, unlike a frame's
		Ticks int64
	}
}

type v8HeapNode struct {
	CallFrame v8Frame
	SelfSize  int64
	Children  []*v8HeapNode
}

// A v8Frame is at the start of its function.
type v8Frame struct {
	FunctionName, ScriptID, URL string
	LineNumber, ColumnNumber    int
}

func (r *run) readV8(processes []v8Recording) recording {
	var last, peak []sample
	for _, p := range processes {
		reader := v8Reader{scripts: p.Scripts, dir: r.launch.Dir, known: map[string]v8Source{}}
		last = slices.Concat(last, reader.times(p.Last), reader.sizes(p.Last.Head, nil))
		peak = append(peak, reader.sizes(p.Peak.Head, nil)...)
	}
	switch {
	case r.Kind == CPU:
		return recording{measure: Time, samples: last}
	case freed(weigh(last), weigh(peak)):
		return recording{measure: Peak, samples: peak}
	}
	return recording{measure: Live, samples: last}
}

type v8Reader struct {
	scripts []v8Script
	dir     string
	known   map[string]v8Source // by script id
}

type v8Source struct {
	path    string
	mapping *sourcemaps.Map
}

func (v v8Reader) frame(f v8Frame) frame {
	source, known := v.known[f.ScriptID]
	if !known {
		source.path = sourcemaps.Path(f.URL)
		if at := slices.IndexFunc(v.scripts, func(s v8Script) bool { return s.ScriptID == f.ScriptID }); at >= 0 {
			source.mapping, _ = sourcemaps.Load(source.path, v.scripts[at].SourceMapURL, v.dir) // then the script stands for itself
		}
		v.known[f.ScriptID] = source
	}
	name := cmp.Or(f.FunctionName, "(anonymous)")
	if source.mapping != nil {
		if place, ok := source.mapping.Source(f.LineNumber, f.ColumnNumber); ok {
			return frame{name, place.Path, place.Line + 1}
		}
	}
	return frame{name, cmp.Or(source.path, f.URL), f.LineNumber + 1}
}

// times gives a sample for each line of each node. The first node is the root.
func (v v8Reader) times(p v8Profile) (samples []sample) {
	byID, hits := map[int64]v8TimeNode{}, int64(0)
	for _, n := range p.Nodes {
		byID[n.ID], hits = n, hits+n.HitCount
	}
	if hits == 0 {
		return nil
	}
	tick := (p.EndTime - p.StartTime) * 1000 / hits
	var visit func(ids []int64, callers []frame)
	visit = func(ids []int64, callers []frame) {
		for _, id := range ids {
			n := byID[id]
			if n.CallFrame.FunctionName == "(idle)" || isNodeProbe(n.CallFrame) {
				continue
			}
			stack, placed := append([]frame{v.frame(n.CallFrame)}, callers[:min(len(callers), deepest)]...), int64(0)
			for _, at := range n.PositionTicks {
				f := n.CallFrame
				f.LineNumber, f.ColumnNumber, placed = at.Line-1, 0, placed+at.Ticks
				samples = append(samples, sample{append([]frame{v.frame(f)}, stack[1:]...), at.Ticks * tick})
			}
			if n.HitCount > placed {
				samples = append(samples, sample{stack, (n.HitCount - placed) * tick})
			}
			visit(n.Children, stack)
		}
	}
	visit(p.Nodes[0].Children, nil)
	return samples
}

// sizes gives the samples below a node.
func (v v8Reader) sizes(parent *v8HeapNode, callers []frame) (samples []sample) {
	if parent == nil {
		return nil
	}
	for _, n := range parent.Children {
		if isNodeProbe(n.CallFrame) {
			continue
		}
		stack := append([]frame{v.frame(n.CallFrame)}, callers...)
		if n.SelfSize > 0 {
			samples = append(samples, sample{stack, n.SelfSize})
		}
		samples = append(samples, v.sizes(n, stack)...)
	}
	return samples
}
