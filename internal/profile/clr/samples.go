package clr

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/vise-ide/vise/internal/text"
)

// Sample is a stack, innermost call first, with nanoseconds or bytes.
type Sample struct {
	Stack  []Frame
	Weight int64
}

var waiting = text.NewPattern(`^(System\.Threading\.|Interop\b|System\.Net\.Sockets\.SocketAsyncEngine\.EventLoop)`)

// Times gives the samples of a trace in which a thread was running managed code. .NET 10 on Linux marks
// none so; there, it gives those in which a thread was not in one of the library's ways to wait.
func Times(data []byte) ([]Sample, error) {
	const managed, longestGap = 2, 50 * time.Millisecond
	t, err := readTrace(data)
	if err != nil {
		return nil, err
	}
	var samples, others []Sample
	names, last := newSymbols(t), map[uint64]int64{}
	for _, e := range t.events {
		if e.provider != sampleProvider {
			continue
		}
		since := min(t.duration(e.ticks-cmp.Or(last[e.thread], e.ticks)), longestGap)
		if last[e.thread] = e.ticks; (&cursor{data: e.payload}).uint32() == managed {
			samples = append(samples, Sample{names.stack(e.stack), int64(since)})
		} else if stack := names.stack(e.stack); samples == nil && len(stack) > 0 && !waiting().MatchString(stack[0].Function) {
			others = append(others, Sample{stack, int64(since)})
		}
	}
	if samples == nil {
		return others, nil
	}
	return samples, nil
}

// An object stands for the 100 KB or so that were allocated up to it.
type object struct {
	Sample
	address  uint64
	survived bool
}

// A survivor is a range of the heap that a collection kept, and where it put it.
type survivor struct{ from, to, size uint64 }

// Memory gives the allocations that a trace sampled, and those of them that have outlived a
// collection and not been collected since. The runtime tells only which ranges of addresses survive.
func Memory(data []byte) (live, allocated []Sample, _ error) {
	const started, ended, allocation, kept, moved, background, oldest = 1, 2, 10, 21, 22, 1, 2
	t, err := readTrace(data)
	if err != nil {
		return nil, nil, err
	}
	names, blocking := newSymbols(t), 0
	var heap [oldest + 1][]object
	var survivors []survivor
	for _, e := range t.events {
		if e.provider != runtimeProvider {
			continue
		}
		switch c := (&cursor{data: e.payload}); e.id {
		case allocation:
			c.take(4)
			generation := min(c.uint32(), 1) * oldest // large and pinned objects are born old
			c.take(2)
			o := object{Sample: Sample{names.stack(e.stack), int64(c.number(8))}}
			c.take(t.pointerSize)
			_ = c.string() // its type
			c.take(4)
			o.address = c.number(t.pointerSize)
			heap[generation], allocated = append(heap[generation], o), append(allocated, o.Sample)
		case started:
			if number := c.uint32(); c.take(8) != nil && c.uint32() != background {
				blocking, survivors = number, nil
			}
		case kept, moved:
			for c.take(10); c.more(); {
				s := survivor{from: c.number(t.pointerSize)}
				if s.to = s.from; e.id == moved {
					s.to = c.number(t.pointerSize)
				}
				s.size = c.number(8)
				survivors = append(survivors, s)
			}
		case ended:
			if number, depth := c.uint32(), c.uint32(); number == blocking {
				collect(heap[:], min(depth, oldest), survivors)
			}
		}
	}
	for _, o := range slices.Concat(heap[:]...) {
		if o.survived {
			live = append(live, o.Sample)
		}
	}
	return live, allocated, nil
}

// collect keeps the survivors of the generations up to depth, each in the next one.
func collect(heap [][]object, depth int, survivors []survivor) {
	slices.SortFunc(survivors, func(a, b survivor) int { return cmp.Compare(a.from, b.from) })
	for generation := depth; generation >= 0; generation-- {
		condemned, next := heap[generation], min(generation+1, len(heap)-1)
		heap[generation] = nil
		for _, o := range condemned {
			at := sort.Search(len(survivors), func(i int) bool { return survivors[i].from > o.address }) - 1
			if at >= 0 && o.address < survivors[at].from+survivors[at].size {
				o.address, o.survived = o.address-survivors[at].from+survivors[at].to, true
				heap[next] = append(heap[next], o)
			}
		}
	}
}
