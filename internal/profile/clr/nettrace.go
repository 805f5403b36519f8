package clr

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

const (
	sampleProvider  = "Microsoft-DotNETCore-SampleProfiler"
	runtimeProvider = "Microsoft-Windows-DotNETRuntime"
	rundownProvider = "Microsoft-Windows-DotNETRuntimeRundown"
)

type eventKind struct {
	provider string
	id       int
}

type event struct {
	eventKind
	thread  uint64
	ticks   int64
	stack   []uint64 // instruction pointers, innermost first
	payload []byte
}

type trace struct {
	pointerSize int
	frequency   int64
	events      []event // in order of time
}

func (t *trace) duration(ticks int64) time.Duration {
	return time.Duration(float64(ticks) / float64(t.frequency) * float64(time.Second))
}

// ErrCut says that a trace lacks its end, where the runtime names its methods.
var ErrCut = errors.New("its trace is cut short")

// readTrace decodes version 4 of the nettrace format: a row of objects, each with its type's name.
func readTrace(data []byte) (*trace, error) {
	const magic, endOfStream = "Nettrace\x14\x00\x00\x00!FastSerialization.1", 1
	c := &cursor{data: data}
	if string(c.take(len(magic))) != magic {
		return nil, ErrCut
	}
	t, kinds, stacks := &trace{}, map[int]eventKind{}, map[int][]uint64{}
	for c.number(1) != endOfStream {
		c.take(10) // tags and versions
		name := string(c.take(c.uint32()))
		c.take(1)
		if name == "Trace" {
			c.take(24) // when it began
			t.frequency, t.pointerSize = int64(c.number(8)), c.uint32()
			c.take(12 + 1)
			continue
		}
		size := c.uint32()
		c.align()
		block := &cursor{data: c.take(size)}
		if c.take(1); c.short || t.pointerSize <= 0 || t.frequency <= 0 {
			return nil, ErrCut
		}
		switch name {
		case "StackBlock":
			id := block.uint32()
			for block.uint32(); block.more(); id++ {
				stacks[id] = nil
				for ips := (&cursor{data: block.take(block.uint32())}); ips.more(); {
					stacks[id] = append(stacks[id], ips.number(t.pointerSize))
				}
			}
		case "MetadataBlock":
			eachEvent(block, func(_, _ int, e event) {
				described := &cursor{data: e.payload}
				id := described.uint32()
				kinds[id] = eventKind{described.string(), described.uint32()}
			})
		case "EventBlock":
			eachEvent(block, func(kind, stack int, e event) {
				e.eventKind, e.stack = kinds[kind], stacks[stack]
				t.events = append(t.events, e)
			})
		}
	}
	slices.SortStableFunc(t.events, func(a, b event) int { return cmp.Compare(a.ticks, b.ticks) })
	return t, nil
}

// eachEvent decodes a block. An event's header has only the fields in which it differs from the last.
func eachEvent(block *cursor, visit func(kind, stack int, e event)) {
	const hasKind, hasOrigin, hasThread, hasStack, hasActivity, hasRelated, hasSize = 1, 2, 4, 8, 16, 32, 128
	block.take(block.uint16() - 2)
	var e event
	var kind, stack, size int
	for block.more() {
		flags := block.number(1)
		if flags&hasKind != 0 {
			kind = int(block.varint())
		}
		if flags&hasOrigin != 0 {
			_, _, _ = block.varint(), block.varint(), block.varint()
		}
		if flags&hasThread != 0 {
			e.thread = block.varint()
		}
		if flags&hasStack != 0 {
			stack = int(block.varint())
		}
		e.ticks += int64(block.varint())
		if flags&hasActivity != 0 {
			block.take(16)
		}
		if flags&hasRelated != 0 {
			block.take(16)
		}
		if flags&hasSize != 0 {
			size = int(block.varint())
		}
		if e.payload = block.take(size); !block.short {
			visit(kind, stack, e)
		}
	}
}
