package pso

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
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
// a uvarint; a property's value is a zigzag varint; all else takes a byte.
func (r *Request) Encode() []byte {
	return appendState(r.appendShaderInputs(append(make([]byte, 0, 1024), requestVersion)), &r.State)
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

func appendState(b []byte, s *gpu.PipelineState) []byte {
	b = append(b, byte(s.Layout), byte(s.Topology),
		byte(s.Blend.SrcColor), byte(s.Blend.DstColor), byte(s.Blend.SrcAlpha), byte(s.Blend.DstAlpha),
		byte(s.Depth.Compare), bit(s.Depth.ReadOnly), bit(s.Wireframe),
		byte(s.Target.Color), byte(s.Target.Depth), s.Target.Samples)
	b = binary.AppendUvarint(b, uint64(len(s.Textures)))
	for _, t := range s.Textures {
		b = append(appendString(b, t.Name),
			byte(t.Shape.Format), t.Shape.Samples, bit(t.Shape.Mipmapped), bit(t.Shape.PowerOfTwoWidth), bit(t.Shape.PowerOfTwoHeight),
			byte(t.Sampler.WrapU), byte(t.Sampler.WrapV), byte(t.Sampler.Min), byte(t.Sampler.Mag), byte(t.Sampler.Mip), bit(t.Sampler.Compare))
	}
	return b
}

// DecodeRequest is the inverse of [Request.Encode]. It refuses values that are
// out of range, so that none reaches a driver.
func DecodeRequest(data []byte) (*Request, error) {
	d := decoder{rest: data}
	if version := d.byte(255); version != requestVersion {
		return nil, fmt.Errorf("%w: version %d", ErrBadRequest, version)
	}
	r := &Request{Hlms: d.string()}
	r.Listeners = decodeList(&d, d.string)
	r.Properties = decodeList(&d, func() Property { return Property{d.string(), d.int32()} })
	r.Pieces = decodeList(&d, func() Piece { return Piece{d.string(), d.string()} })
	r.State = d.state()
	if d.failed || len(d.rest) > 0 || len(r.State.Textures) > gpu.MaxTextures {
		return nil, fmt.Errorf("%w: cut short, or a value is out of range", ErrBadRequest)
	}
	return r, nil
}

func (d *decoder) state() gpu.PipelineState {
	factor := func() gpu.Factor { return enum(d, gpu.OneMinusDstColor) }
	return gpu.PipelineState{
		Layout:    enum(d, gpu.Layouts-1),
		Topology:  enum(d, gpu.Points),
		Blend:     gpu.Blend{SrcColor: factor(), DstColor: factor(), SrcAlpha: factor(), DstAlpha: factor()},
		Depth:     gpu.Depth{Compare: enum(d, gpu.Always), ReadOnly: d.bool()},
		Wireframe: d.bool(),
		Target:    gpu.Target{Color: enum(d, gpu.RGBA16F), Depth: enum(d, gpu.Depth32F), Samples: d.byte(maxSamples)},
		Textures:  decodeList(d, d.textureSlot),
	}
}

const maxSamples = 64

func (d *decoder) textureSlot() gpu.TextureSlot {
	return gpu.TextureSlot{
		Name: d.string(),
		Shape: gpu.TextureShape{
			Format: enum(d, gpu.Depth32F), Samples: d.byte(maxSamples),
			Mipmapped: d.bool(), PowerOfTwoWidth: d.bool(), PowerOfTwoHeight: d.bool(),
		},
		Sampler: gpu.Sampler{
			WrapU: enum(d, gpu.Mirror), WrapV: enum(d, gpu.Mirror),
			Min: enum(d, gpu.Nearest), Mag: enum(d, gpu.Nearest), Mip: enum(d, gpu.NoMipmaps), Compare: d.bool(),
		},
	}
}

func hash(data []byte) Key { return xxh3.Hash128(data).Bytes() }

func hashString(text string) Key { return xxh3.HashString128(text).Bytes() }
