package clr

import (
	"encoding/binary"
	"unicode/utf16"
)

// A cursor reads little-endian values. Past the end it gives zeros and is short, so that a decoder
// need check only once.
type cursor struct {
	data  []byte
	at    int
	short bool
}

func (c *cursor) more() bool { return c.at < len(c.data) }

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data)-c.at {
		c.at, c.short = len(c.data), true
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

// number reads an unsigned integer of up to eight bytes.
func (c *cursor) number(size int) uint64 {
	var padded [8]byte
	copy(padded[:], c.take(size))
	return le.Uint64(padded[:])
}

func (c *cursor) uint16() int { return int(c.number(2)) }
func (c *cursor) uint32() int { return int(c.number(4)) }

func (c *cursor) align() { c.take(-c.at & 3) }

func (c *cursor) varint() uint64 {
	value, size := binary.Uvarint(c.data[c.at:])
	if size <= 0 {
		size = -1
	}
	c.take(size)
	return value
}

// string reads UTF-16 up to a NUL.
func (c *cursor) string() string {
	var units []uint16
	for unit := c.uint16(); unit != 0; unit = c.uint16() {
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}

// compressed reads an unsigned integer of ECMA-335 metadata, and says how many bits it had.
func (c *cursor) compressed() (value, bits int) {
	first := int(c.number(1))
	switch {
	case first < 0x80:
		return first, 7
	case first < 0xc0:
		return first&0x3f<<8 | int(c.number(1)), 14
	}
	return first&0x1f<<24 | int(c.number(1))<<16 | int(c.number(1))<<8 | int(c.number(1)), 29
}

func (c *cursor) unsigned() int {
	value, _ := c.compressed()
	return value
}

// signed reads a signed one, which has its sign in the lowest bit.
func (c *cursor) signed() int {
	value, bits := c.compressed()
	return value>>1 - value&1<<(bits-1)
}
