package spirv

import "slices"

// Kind says what a uniform is.
type Kind uint8

// The kinds of uniform.
const (
	// Other is anything but a single block or sampler: an array, an image, a storage buffer.
	Other Kind = iota
	Block
	Sampler
)

// Uniform is a variable that needs a descriptor.
type Uniform struct {
	// Name is the variable's name, or the block's.
	Name string
	Kind Kind
	id   uint32
}

// Interface is what a module declares. Locations are sets of bits.
type Interface struct {
	Uniforms        []Uniform
	Inputs, Outputs uint64
}

// Strip returns the module without the inputs and uniforms that it declares and
// never reads, since Vulkan wants whatever is declared to be supplied.
func (m Module) Strip() Module {
	unused := map[uint32]bool{}
	for op, operands := range m.instructions() {
		var pointers []uint32
		switch op {
		case opVariable:
			switch operands[2] {
			case classUniformConstant, classInput, classUniform, classStorageBuffer, classPushConstant:
				unused[operands[1]] = true
			}
		case opLoad, opAccessChain, opInBoundsAccessChain, opCopyObject:
			pointers = operands[2:3]
		case opCopyMemory:
			pointers = operands[:2]
		case opFunctionCall:
			pointers = operands[3:]
		case opExtInst: // interpolateAtSample and its kin take an input by pointer.
			pointers = operands[4:]
		}
		for _, id := range pointers {
			delete(unused, id)
		}
	}

	stripped := append(make(Module, 0, len(m)), m[:headerWords]...)
	for op, operands := range m.instructions() {
		switch {
		case op == opVariable && unused[operands[1]], (op == opName || op == opDecorate) && unused[operands[0]]:
			continue
		case op == opEntryPoint:
			_, name := literal(operands[2:])
			kept := slices.Clone(operands[:2+name])
			for _, id := range operands[2+name:] {
				if !unused[id] {
					kept = append(kept, id)
				}
			}
			operands = kept
		}
		stripped.emit(op, operands...)
	}
	return stripped
}

// Interface lists the module's uniforms, in order of declaration, and locations.
func (m Module) Interface() Interface {
	type typeInfo struct {
		kind Kind
		name string
		// extra is the number of locations that the type takes beyond its first.
		extra uint32
	}
	var (
		found     Interface
		names     = map[uint32]string{}
		locations = map[uint32]uint32{}
		constants = map[uint32]uint32{}
		types     = map[uint32]typeInfo{}
	)
	for op, operands := range m.instructions() {
		switch op {
		case opName:
			names[operands[0]], _ = literal(operands[1:])
		case opDecorate:
			if len(operands) == 3 && operands[1] == decorationLocation {
				locations[operands[0]] = operands[2]
			}
		case opConstant:
			constants[operands[1]] = operands[2]
		case opTypeSampledImage:
			types[operands[0]] = typeInfo{kind: Sampler}
		case opTypeStruct:
			types[operands[0]] = typeInfo{kind: Block, name: names[operands[0]]}
		case opTypeMatrix:
			types[operands[0]] = typeInfo{extra: operands[2] - 1}
		case opTypeArray:
			element := types[operands[1]]
			types[operands[0]] = typeInfo{name: element.name, extra: (element.extra+1)*constants[operands[2]] - 1}
		case opTypePointer:
			types[operands[0]] = types[operands[2]]
		case opVariable:
			t, id, class := types[operands[0]], operands[1], operands[2]
			var span uint64
			if first, ok := locations[id]; ok {
				span = (uint64(2)<<t.extra - 1) << first
			}
			uniform := Uniform{Name: t.name, Kind: t.kind, id: id}
			if uniform.Name == "" {
				uniform.Name = names[id]
			}
			switch class {
			case classInput:
				found.Inputs |= span
			case classOutput:
				found.Outputs |= span
			case classUniform, classUniformConstant:
				found.Uniforms = append(found.Uniforms, uniform)
			case classStorageBuffer, classPushConstant:
				uniform.Kind = Other
				found.Uniforms = append(found.Uniforms, uniform)
			}
		}
	}
	return found
}

// Bind moves a uniform to a binding of set 0, in place.
func (m Module) Bind(uniform Uniform, binding uint32) {
	for op, operands := range m.instructions() {
		switch {
		case op == opVariable: // Decorations come before every variable.
			return
		case op != opDecorate || len(operands) != 3 || operands[0] != uniform.id:
		case operands[1] == decorationBinding:
			operands[2] = binding
		case operands[1] == decorationSet:
			operands[2] = 0
		}
	}
}

// PadBlocks returns a module whose uniform blocks start with size unused bytes,
// a multiple of 16.
func (m Module) PadBlocks(size uint32) Module {
	if size == 0 {
		return m
	}
	blocks := map[uint32]bool{}
	for op, operands := range m.instructions() {
		if op == opDecorate && operands[1] == decorationBlock {
			blocks[operands[0]] = true
		}
	}
	padded := slices.Clone(m)
	for op, operands := range padded.instructions() {
		if op == opMemberDecorate && len(operands) == 4 && operands[2] == decorationOffset && blocks[operands[0]] {
			operands[3] += size
		}
	}
	return padded
}
