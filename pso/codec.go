package pso

import "encoding/binary"

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendStrings(b []byte, list []string) []byte {
	b = binary.AppendUvarint(b, uint64(len(list)))
	for _, s := range list {
		b = appendString(b, s)
	}
	return b
}

// decoder reads what the append functions wrote. After a failure it returns zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) byte() byte {
	if len(d.rest) == 0 {
		d.fail()
		return 0
	}
	b := d.rest[0]
	d.rest = d.rest[1:]
	return b
}

// isShortest reports that the next n bytes are a varint with no padding, so that
// a request has one encoding, and so one key.
func (d *decoder) isShortest(n int) bool { return n == 1 || n > 1 && d.rest[n-1] != 0 }

func (d *decoder) int32() int32 {
	value, n := binary.Varint(d.rest)
	if !d.isShortest(n) || value != int64(int32(value)) {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return int32(value)
}

// length reads a count of things that take at least a byte each.
func (d *decoder) length() int {
	value, n := binary.Uvarint(d.rest)
	if !d.isShortest(n) || value > uint64(len(d.rest)-n) {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return int(value)
}

func (d *decoder) string() string {
	n := d.length()
	s := string(d.rest[:n])
	d.rest = d.rest[n:]
	return s
}

func decodeList[T any](d *decoder, element func() T) []T {
	var list []T
	for n := d.length(); n > 0 && !d.failed; n-- {
		list = append(list, element())
	}
	return list
}
