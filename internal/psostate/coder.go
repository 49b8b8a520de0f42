package psostate

import (
	"encoding/binary"
	"fmt"
)

// coder moves fields to data or from it. It writes to a field only when
// decoding, since a state is shared between threads.
type coder struct {
	data     []byte
	decoding bool
	// traits, unless nil, gets each part.
	traits map[string]string
	// kind and slot name the part that the fields belong to.
	kind, slot string
	// fault is the first part that was cut short or out of range.
	fault string
}

func (c *coder) require(ok bool) {
	if !ok && c.fault == "" {
		c.fault = c.kind + c.slot
	}
}

// part names the fields that follow, which value holds.
func part[T any](c *coder, kind, slot string, value *T) {
	c.kind, c.slot = kind, slot
	if c.traits != nil {
		c.traits[kind+slot] = fmt.Sprintf("%+v", *value)
	}
}

func enum[T ~uint8](c *coder, highest T, fields ...*T) {
	for _, field := range fields {
		switch {
		case !c.decoding:
			c.data = append(c.data, byte(*field))
		case len(c.data) == 0:
			c.require(false)
		default:
			*field, c.data = T(c.data[0]), c.data[1:]
		}
		c.require(*field <= highest)
	}
}

func (c *coder) flags(fields ...*bool) {
	for _, field := range fields {
		var bit uint8
		if *field {
			bit = 1
		}
		if enum(c, 1, &bit); c.decoding {
			*field = bit == 1
		}
	}
}

// length codes a count of things that take at least a byte each, and returns it.
func (c *coder) length(count int) int {
	if !c.decoding {
		c.data = binary.AppendUvarint(c.data, uint64(count))
		return count
	}
	value, size := binary.Uvarint(c.data)
	if size <= 0 || value > uint64(len(c.data)-size) {
		c.require(false)
		return 0
	}
	c.data = c.data[size:]
	return int(value)
}

func (c *coder) name(field *string) {
	if size := c.length(len(*field)); c.decoding {
		*field, c.data = string(c.data[:size]), c.data[size:]
	} else {
		c.data = append(c.data, *field...)
	}
}

// list codes the length of a list, and returns it.
func list[T any](c *coder, kind string, field *[]T, limit int) int {
	c.kind, c.slot = kind, ""
	count := c.length(len(*field))
	c.require(count <= limit)
	if c.decoding && count > 0 && count <= limit {
		*field = make([]T, count)
	}
	return len(*field)
}
