package gltf

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// component is an accessor's componentType.
type component int

const (
	int8Component    component = 5120
	uint8Component   component = 5121
	int16Component   component = 5122
	uint16Component  component = 5123
	uint32Component  component = 5125
	float32Component component = 5126
)

// size returns 0 for an unknown component.
func (c component) size() int {
	switch c {
	case int8Component, uint8Component:
		return 1
	case int16Component, uint16Component:
		return 2
	case uint32Component, float32Component:
		return 4
	default:
		return 0
	}
}

func (c component) unsigned() bool {
	return c == uint8Component || c == uint16Component || c == uint32Component
}

// widths has the types that a renderer reads. MAT2 and MAT3 serve only applications' own attributes.
var widths = map[string]int{"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

// accessor is an array whose bounds have been checked. Any goroutine may read it.
type accessor struct {
	view           *view // nil means zeros
	offset, stride int
	count, width   int
	component      component
	normalized     bool
	sparse         *sparse
}

// sparse replaces some of an accessor's elements.
type sparse struct {
	path            string
	indices, values accessor
}

// accessor returns an accessor that must be of one of these types.
func (l *loader) accessor(index integer, types ...string) (*accessor, error) {
	desc := &l.doc.Accessors[int(index)]
	if !slices.Contains(types, desc.Type) {
		return nil, fmt.Errorf("accessors[%d] is of type %q, not %s", int(index), desc.Type, types[0])
	}
	return l.accessors.get(int(index), func() (*accessor, error) {
		path := item("accessors", int(index))
		a := &accessor{count: int(desc.Count), width: widths[desc.Type], component: component(desc.ComponentType), normalized: desc.Normalized}
		if a.component.size() == 0 {
			return nil, errorAt(path+".componentType", "unknown type %v", desc.ComponentType)
		}
		if desc.BufferView != nil {
			if err := l.bind(a, *desc.BufferView, desc.ByteOffset); err != nil {
				return nil, locate(path, err)
			}
		}
		s := desc.Sparse
		if s == nil {
			return a, nil
		}
		a.sparse = &sparse{
			path:    path + ".sparse",
			indices: accessor{count: int(s.Count), width: 1, component: component(s.Indices.ComponentType)},
			values:  accessor{count: int(s.Count), width: a.width, component: a.component},
		}
		if !a.sparse.indices.component.unsigned() {
			return nil, errorAt(path+".sparse.indices.componentType", "%v is not an unsigned integer type", s.Indices.ComponentType)
		}
		if err := l.bind(&a.sparse.indices, *s.Indices.BufferView, s.Indices.ByteOffset); err != nil {
			return nil, locate(path+".sparse.indices", err)
		}
		return a, locate(path+".sparse.values", l.bind(&a.sparse.values, *s.Values.BufferView, s.Values.ByteOffset))
	})
}

// bind places an accessor in a view.
func (l *loader) bind(a *accessor, view, offset integer) (err error) {
	if a.view, err = l.view(view); err != nil {
		return err
	}
	size := a.width * a.component.size()
	if a.offset, a.stride = int(offset), a.view.stride; a.stride == 0 {
		a.stride = size
	}
	if a.stride < size {
		return fmt.Errorf("its elements of %d bytes overlap, as bufferViews[%d].byteStride is %d", size, int(view), a.stride)
	}
	if end := a.offset + (a.count-1)*a.stride + size; a.count > 0 && end > a.view.size {
		return fmt.Errorf("its %d elements end at byte %d of bufferViews[%d], which has %d", a.count, end, int(view), a.view.size)
	}
	return nil
}

// reserve spends what it takes to read an accessor into so many bytes.
func (l *loader) reserve(a *accessor, bytes int) error {
	if limit := max(freeZeroElements, l.budget.fileBytes); a.view == nil && a.count > limit {
		return fmt.Errorf("%w: an accessor with no bufferView has %d elements, and may have %d", ErrLimit, a.count, limit)
	}
	if a.sparse != nil {
		bytes += 4 * a.sparse.indices.count
	}
	return l.budget.spend(bytes)
}

// views returns those that the accessor reads.
func (a *accessor) views() []*view {
	var views []*view
	if a.view != nil {
		views = append(views, a.view)
	}
	if a.sparse != nil {
		views = append(views, a.sparse.indices.view, a.sparse.values.view)
	}
	return views
}

// floats returns the components of these rows, which rise; nil means all rows.
func (a *accessor) floats(rows []uint32) ([]float32, error) { return gather(a, rows, a.decodeFloats) }

// finite is floats, with zero in place of infinities and NaNs.
func (a *accessor) finite(rows []uint32) ([]float32, error) {
	values, err := a.floats(rows)
	for i, x := range values {
		if !isFinite(x) {
			values[i] = 0
		}
	}
	return values, err
}

func isFinite(x float32) bool { return x-x == 0 }

// uints is floats for an accessor of unsigned integers.
func (a *accessor) uints(rows []uint32) ([]uint32, error) { return gather(a, rows, a.decodeUints) }

func gather[T float32 | uint32](a *accessor, rows []uint32, decode func(dst []T, src []byte)) ([]T, error) {
	count := len(rows)
	if rows == nil {
		count = a.count
	}
	out := make([]T, count*a.width)
	if a.view != nil && count > 0 {
		data, err := a.view.bytes()
		if err != nil {
			return nil, err
		}
		data = data[a.offset:]
		switch {
		case rows == nil && a.stride == a.width*a.component.size():
			decode(out, data)
		case rows == nil:
			for i := range count {
				decode(out[i*a.width:][:a.width], data[i*a.stride:])
			}
		default:
			for i, row := range rows {
				decode(out[i*a.width:][:a.width], data[int(row)*a.stride:])
			}
		}
	}
	if a.sparse == nil {
		return out, nil
	}

	changed, err := a.sparse.indices.uints(nil)
	if err != nil {
		return nil, err
	}
	values := &a.sparse.values
	data, err := values.view.bytes()
	if err != nil {
		return nil, err
	}
	for i, row := range changed {
		if int(row) >= a.count {
			return nil, errorAt(a.sparse.path+".indices", "index %d is out of range for %d elements", row, a.count)
		}
		place, wanted := int(row), true
		if rows != nil {
			place, wanted = slices.BinarySearch(rows, row)
		}
		if wanted {
			decode(out[place*a.width:][:a.width], data[values.offset+i*values.stride:])
		}
	}
	return out, nil
}

func (a *accessor) decodeUints(dst []uint32, src []byte) {
	switch a.component {
	case uint8Component:
		for i := range dst {
			dst[i] = uint32(src[i])
		}
	case uint16Component:
		for i := range dst {
			dst[i] = uint32(binary.LittleEndian.Uint16(src[2*i:]))
		}
	default:
		for i := range dst {
			dst[i] = binary.LittleEndian.Uint32(src[4*i:])
		}
	}
}

func (a *accessor) decodeFloats(dst []float32, src []byte) {
	var one float32 // the integer that stands for 1
	switch a.component {
	case float32Component:
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))
		}
		return
	case int8Component:
		one = math.MaxInt8
		for i := range dst {
			dst[i] = float32(int8(src[i]))
		}
	case uint8Component:
		one = math.MaxUint8
		for i := range dst {
			dst[i] = float32(src[i])
		}
	case int16Component:
		one = math.MaxInt16
		for i := range dst {
			dst[i] = float32(int16(binary.LittleEndian.Uint16(src[2*i:])))
		}
	case uint16Component:
		one = math.MaxUint16
		for i := range dst {
			dst[i] = float32(binary.LittleEndian.Uint16(src[2*i:]))
		}
	case uint32Component:
		one = math.MaxUint32
		for i := range dst {
			dst[i] = float32(binary.LittleEndian.Uint32(src[4*i:]))
		}
	}
	if a.normalized {
		for i := range dst {
			dst[i] = max(dst[i]/one, -1)
		}
	}
}

// wholeAccessor returns all of an accessor's values. Those who ask again share them.
func (l *loader) wholeAccessor(index integer, types ...string) ([]float32, error) {
	a, err := l.accessor(index, types...)
	if err != nil {
		return nil, err
	}
	return l.values.get(int(index), func() ([]float32, error) {
		if err := l.reserve(a, 4*a.width*a.count); err != nil {
			return nil, err
		}
		return a.finite(nil)
	})
}
