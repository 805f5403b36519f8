package clr

import (
	"bytes"
	"math/bits"
	"strings"
)

// A pdb has the source lines of an assembly's methods. A file that is no portable PDB has none.
type pdb struct {
	blobs     []byte
	documents []string
	methods   []methodLines // by the row in a method's token
}

type methodLines struct{ document, points int }

func readPDB(data []byte) *pdb {
	const documentTable, methodTable, wideGUIDs, wideBlobs = 0x30, 0x31, 2, 4
	streams := readStreams(data)
	p, c := &pdb{blobs: streams["#Blob"]}, &cursor{data: streams["#~"]}
	c.take(6)
	heaps := c.number(1)
	c.take(1)
	present := c.number(8)
	c.take(8)
	if bits.TrailingZeros64(present) != documentTable || present&(1<<methodTable) == 0 {
		return p
	}
	documents, methods := c.uint32(), c.uint32()
	c.take(4 * (bits.OnesCount64(present) - 2))
	size := func(wide bool) int {
		if wide {
			return 4
		}
		return 2
	}
	blobSize, guidSize := size(heaps&wideBlobs != 0), size(heaps&wideGUIDs != 0)
	for i := 0; i < documents && c.more(); i++ {
		p.documents = append(p.documents, p.name(int(c.number(blobSize))))
		c.take(guidSize + blobSize + guidSize) // its hash and language
	}
	for i := 0; i < methods && c.more(); i++ {
		p.methods = append(p.methods, methodLines{int(c.number(size(documents >= 1<<16))), int(c.number(blobSize))})
	}
	return p
}

// readStreams reads the root of ECMA-335 metadata.
func readStreams(data []byte) map[string][]byte {
	streams, c := map[string][]byte{}, &cursor{data: data}
	if string(c.take(4)) != "BSJB" {
		return streams
	}
	c.take(8)
	c.take(c.uint32() + 2) // a version, and flags
	for range c.uint16() {
		start, size := c.uint32(), c.uint32()
		name := string(c.take(bytes.IndexByte(data[c.at:], 0)))
		c.take(1)
		c.align()
		stream := &cursor{data: data}
		stream.take(start)
		streams[name] = stream.take(size)
	}
	return streams
}

func (p *pdb) blob(index int) *cursor {
	c := &cursor{data: p.blobs}
	c.take(index)
	return &cursor{data: c.take(c.unsigned())}
}

// name reads a path, which is stored as a separator and the blobs of its parts.
func (p *pdb) name(index int) string {
	c := p.blob(index)
	separator := strings.TrimRight(string(c.take(1)), "\x00")
	var parts []string
	for c.more() {
		parts = append(parts, string(p.blob(c.unsigned()).data))
	}
	return strings.Join(parts, separator)
}

// line gives the place of the last sequence point at or before an IL offset, or else of the first.
func (p *pdb) line(token, il int) (file string, line int) {
	row := token & 0xffffff
	if row < 1 || row > len(p.methods) {
		return "", 0
	}
	document, c := p.methods[row-1].document, p.blob(p.methods[row-1].points)
	if c.unsigned(); document == 0 { // the signature of its locals
		document = c.unsigned()
	}
	at, current := 0, 0
	for first := true; c.more(); first = false {
		step := c.unsigned()
		if step == 0 && !first {
			document = c.unsigned()
			continue
		}
		// The number of columns has a sign only where lines is not 0; either way it has the same size.
		lines, columns := c.unsigned(), c.unsigned()
		if at += step; lines == 0 && columns == 0 {
			continue // hidden
		}
		if current == 0 {
			current = c.unsigned()
		} else {
			current += c.signed()
		}
		c.unsigned() // the column
		if (at <= il || line == 0) && document >= 1 && document <= len(p.documents) {
			file, line = p.documents[document-1], current
		}
	}
	return file, line
}
