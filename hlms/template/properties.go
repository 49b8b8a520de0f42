package template

import (
	"iter"
	"maps"
	"slices"
)

// Properties are the named integers that steer a template. The zero value is
// empty and ready to use. Copy one with CopyFrom, not by assignment. Any number
// of threads may read it while none changes it.
type Properties struct {
	values map[string]int32
}

// Get returns the value of a property, or 0 if it is unset.
func (p *Properties) Get(name string) int32 { return p.values[name] }

// Lookup returns the value of a property and whether it is set.
func (p *Properties) Lookup(name string) (int32, bool) {
	value, ok := p.values[name]
	return value, ok
}

// Set gives a property a value.
func (p *Properties) Set(name string, value int32) {
	if p.values == nil {
		p.values = make(map[string]int32)
	}
	p.values[name] = value
}

// Unset removes a property.
func (p *Properties) Unset(name string) { delete(p.values, name) }

// Reset removes every property and keeps the memory.
func (p *Properties) Reset() { clear(p.values) }

// Len returns the number of properties that are set.
func (p *Properties) Len() int { return len(p.values) }

// All yields the properties in byte order of their names.
func (p *Properties) All() iter.Seq2[string, int32] {
	return func(yield func(string, int32) bool) {
		names := slices.AppendSeq(make([]string, 0, len(p.values)), maps.Keys(p.values))
		slices.Sort(names)
		for _, name := range names {
			if value, ok := p.values[name]; ok && !yield(name, value) {
				return
			}
		}
	}
}

// CopyFrom replaces the contents of p with those of src.
func (p *Properties) CopyFrom(src *Properties) {
	if p == src {
		return
	}
	p.Reset()
	for name, value := range src.values {
		p.Set(name, value)
	}
}

// An operand is a number or the name of a property.
type operand struct {
	name     []byte
	number   int32
	isNumber bool
}

func (p *Properties) valueOf(o *operand) int32 {
	if o.isNumber {
		return o.number
	}
	return p.values[string(o.name)]
}
