package gltf

import (
	"fmt"
	"math"

	"github.com/kiln-render/kiln/scene/gltf/internal/draco"
)

const dracoField = ".extensions.KHR_draco_mesh_compression"

// dracoSource is a primitive's compressed geometry.
type dracoSource struct {
	view *view
	ids  attributes
}

func (l *loader) planDraco(p *primitiveJSON) (*dracoSource, error) {
	desc := p.Extensions.Draco
	if desc == nil {
		return nil, nil
	}
	v, err := l.view(*desc.BufferView)
	return &dracoSource{v, desc.Attributes}, err
}

func (d *dracoSource) has(semantic string) bool {
	if d == nil {
		return false
	}
	_, ok := d.ids[semantic]
	return ok
}

var dracoComponents = map[draco.Type]component{
	draco.Int8: int8Component, draco.Uint8: uint8Component, draco.Int16: int16Component,
	draco.Uint16: uint16Component, draco.Uint32: uint32Component, draco.Float32: float32Component,
}

// decompress points the job's compressed attributes at the decoded data, and returns the triangles.
func (job *meshJob) decompress() ([]uint32, error) {
	data, err := job.draco.view.bytes()
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for name := range job.attributes {
		if job.draco.has(name) {
			ids = append(ids, uint32(job.draco.ids[name]))
		}
	}
	// Exporters declare the counts from before compression, which splits and
	// merges points. So the accessors only bound what the stream may claim.
	loosely := func(n int) uint32 { return uint32(min(2*n+1024, math.MaxInt32)) }
	declared := job.attributes["POSITION"].count
	limits := draco.Limits{Points: loosely(declared), Faces: loosely(declared)}
	if job.indices != nil {
		limits.Faces = loosely(job.indices.count / 3)
	}
	mesh, err := draco.Decode(data, ids, limits)
	if err != nil {
		return nil, err
	}

	for name, a := range job.attributes {
		if job.draco.has(name) {
			decoded := mesh.Attributes[uint32(job.draco.ids[name])]
			c, known := dracoComponents[decoded.Type]
			if !known || decoded.Components != a.width {
				return nil, fmt.Errorf("the Draco data for %s is not of its accessor's type", name)
			}
			job.attributes[name] = &accessor{
				view: &view{data: decoded.Data}, stride: a.width * c.size(),
				count: mesh.Points, width: a.width, component: c, normalized: a.normalized,
			}
		} else if a.count < mesh.Points {
			return nil, fmt.Errorf("the Draco data has %d points, and %s has %d", mesh.Points, name, a.count)
		}
	}
	for i, t := range job.targets {
		for _, a := range t {
			if a != nil && a.count < mesh.Points {
				return nil, fmt.Errorf("the Draco data has %d points, and targets[%d] has %d", mesh.Points, i, a.count)
			}
		}
	}
	if !job.draco.has("POSITION") && declared != mesh.Points {
		return nil, fmt.Errorf("the Draco data has %d points, and POSITION has %d", mesh.Points, declared)
	}
	job.mode = triangles // whatever was encoded, Draco returns a list
	return mesh.Indices, nil
}
