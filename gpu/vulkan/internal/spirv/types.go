package spirv

import "math"

// declarations is what a module says before its first function.
type declarations struct {
	names       map[uint32]string
	decorations map[decoration]uint32
	constants   map[uint32]uint32
	types       map[uint32]typeInfo
	variables   []variable
}

type decoration struct{ id, member, kind uint32 }

// whole is the member of a decoration that is not a member's.
const whole = math.MaxUint32

type variable struct{ pointer, id, class uint32 }

// typeInfo describes a type, or the one that a pointer points at.
type typeInfo struct {
	kind Kind
	name string
	// extraLocations is the number that the type takes beyond its first.
	extraLocations uint32
	// size is in bytes. A matrix has none, for its stride belongs to the member.
	size, rows, columns uint32
	writable            bool
}

func (m Module) declarations() *declarations {
	d := &declarations{
		names: map[uint32]string{}, decorations: map[decoration]uint32{}, constants: map[uint32]uint32{}, types: map[uint32]typeInfo{},
	}
	for op, operands := range m.instructions() {
		switch op {
		case opFunction:
			return d
		case opName:
			d.names[operands[0]], _ = literal(operands[1:])
		case opDecorate:
			d.decorations[decoration{operands[0], whole, operands[1]}] = operands[len(operands)-1]
		case opMemberDecorate:
			d.decorations[decoration{operands[0], operands[1], operands[2]}] = operands[len(operands)-1]
		case opConstant:
			d.constants[operands[1]] = operands[2]
		case opVariable:
			d.variables = append(d.variables, variable{operands[0], operands[1], operands[2]})
		case opTypeInt, opTypeFloat:
			d.types[operands[0]] = typeInfo{size: operands[1] / 8}
		case opTypeVector:
			d.types[operands[0]] = typeInfo{size: d.types[operands[1]].size * operands[2], rows: operands[2]}
		case opTypeMatrix:
			d.types[operands[0]] = typeInfo{extraLocations: operands[2] - 1, rows: d.types[operands[1]].rows, columns: operands[2]}
		case opTypeImage:
			d.types[operands[0]] = typeInfo{kind: Image}
		case opTypeSampledImage:
			d.types[operands[0]] = typeInfo{kind: Sampler}
		case opTypeStruct:
			d.types[operands[0]] = d.structure(operands[0], operands[1:])
		case opTypeArray:
			element, length := d.types[operands[1]], d.constants[operands[2]]
			d.types[operands[0]] = typeInfo{
				name: element.name, extraLocations: (element.extraLocations+1)*length - 1,
				size: d.decorations[decoration{operands[0], whole, decorationArrayStride}] * length,
			}
		case opTypePointer:
			d.types[operands[0]] = d.types[operands[2]]
		}
	}
	return d
}

func (d *declarations) structure(id uint32, members []uint32) typeInfo {
	info := typeInfo{kind: Block, name: d.names[id]}
	for i, member := range members {
		of := func(kind uint32) decoration { return decoration{id, uint32(i), kind} }
		t := d.types[member]
		vectors := t.columns
		if _, rowMajor := d.decorations[of(decorationRowMajor)]; rowMajor && t.columns > 0 {
			vectors = t.rows
		}
		info.size = max(info.size, d.decorations[of(decorationOffset)]+t.size+vectors*d.decorations[of(decorationMatrixStride)])
		if _, readOnly := d.decorations[of(decorationNonWritable)]; !readOnly {
			info.writable = true
		}
	}
	return info
}
