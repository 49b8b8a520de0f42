package pso

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/psostate"
)

// Request is all that defines a PSO. It points at no scene object and holds
// nothing derived from the device, so it outlives its scene and is good on any
// machine. It must not change once a pool has it.
type Request struct {
	// Hlms names the type whose templates are expanded.
	Hlms string
	// Listeners names those whose worker hooks must run.
	Listeners []string
	// Properties and Pieces are sorted by name, as they were before those hooks.
	Properties []Property
	Pieces     []Piece
	State      gpu.PipelineState
}

// Property is a named integer that steers a template.
type Property struct {
	Name  string
	Value int32
}

// Piece is named text that a template may insert.
type Piece struct {
	Name, Text string
}

// requestVersion starts every encoded request.
const requestVersion = 1

// ErrBadRequest reports bytes that are not a request which this release can read.
var ErrBadRequest = errors.New("unreadable PSO request")

// Key returns the XXH3-128 hash of the encoded request.
func (r *Request) Key() Key { return hash(r.Encode()) }

// Encode returns the bytes that a Store keeps: the version, 1, and then the fields
// in the order of their declaration. A string or a list starts with its length, as
// a uvarint; a property's value is a zigzag varint; all else takes a byte. The
// state's later fields, from Stencil on and within Target and Textures, come last,
// and only if any is set.
func (r *Request) Encode() []byte {
	return psostate.Append(r.appendShaderInputs(append(make([]byte, 0, 1024), requestVersion)), &r.State)
}

// appendShaderInputs appends the part of the request that decides the text.
func (r *Request) appendShaderInputs(b []byte) []byte {
	b = appendString(b, r.Hlms)
	b = appendStrings(b, r.Listeners)
	b = binary.AppendUvarint(b, uint64(len(r.Properties)))
	for _, p := range r.Properties {
		b = binary.AppendVarint(appendString(b, p.Name), int64(p.Value))
	}
	b = binary.AppendUvarint(b, uint64(len(r.Pieces)))
	for _, p := range r.Pieces {
		b = appendString(appendString(b, p.Name), p.Text)
	}
	return b
}

// DecodeRequest is the inverse of [Request.Encode]. It refuses values that are
// out of range, so that none reaches a driver.
func DecodeRequest(data []byte) (*Request, error) {
	d := decoder{rest: data}
	if version := d.byte(); version != requestVersion {
		return nil, fmt.Errorf("%w: version %d", ErrBadRequest, version)
	}
	r := &Request{Hlms: d.string()}
	r.Listeners = decodeList(&d, d.string)
	r.Properties = decodeList(&d, func() Property { return Property{d.string(), d.int32()} })
	r.Pieces = decodeList(&d, func() Piece { return Piece{d.string(), d.string()} })
	var ok bool
	if r.State, ok = psostate.Decode(d.rest); d.failed || !ok {
		return nil, fmt.Errorf("%w: cut short, or a value is out of range", ErrBadRequest)
	}
	return r, nil
}

func hash(data []byte) Key { return xxh3.Hash128(data).Bytes() }

func hashString(text string) Key { return xxh3.HashString128(text).Bytes() }
