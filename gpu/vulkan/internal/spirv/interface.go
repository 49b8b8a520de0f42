package spirv

import (
	"cmp"
	"slices"
)

// Kind says what a uniform is.
type Kind uint8

// The kinds of uniform.
const (
	// Other is anything but a single one of the rest, such as an array.
	Other Kind = iota
	Block
	Sampler
	Image
	Storage
)

// Uniform is a variable that needs a descriptor.
type Uniform struct {
	// Name is the variable's name, or the block's.
	Name string
	Kind Kind
	// Size is the bytes in a Block, rounded up to 16.
	Size int
	// ReadOnly says that no member of a Storage block can be written.
	ReadOnly bool
	id       uint32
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
		case opLoad, opAccessChain, opInBoundsAccessChain, opCopyObject, opImageTexelPointer, opArrayLength:
			pointers = operands[2:3]
		case opStore:
			pointers = operands[:1]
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
func (m Module) Interface() (found Interface) {
	d := m.declarations()
	for _, v := range d.variables {
		t := d.types[v.pointer]
		var span uint64
		if first, ok := d.decorations[decoration{v.id, whole, decorationLocation}]; ok {
			span = (uint64(2)<<t.extraLocations - 1) << first
		}
		uniform := Uniform{Name: cmp.Or(t.name, d.names[v.id]), Kind: t.kind, id: v.id}
		switch {
		case v.class == classInput:
			found.Inputs |= span
			continue
		case v.class == classOutput:
			found.Outputs |= span
			continue
		case v.class == classUniform && t.kind == Block:
			uniform.Size = int(t.size+15) &^ 15
		case v.class == classStorageBuffer && t.kind == Block:
			uniform.Kind, uniform.ReadOnly = Storage, !t.writable
		case v.class == classPushConstant:
			uniform.Kind = Other
		case v.class != classUniformConstant && v.class != classUniform && v.class != classStorageBuffer:
			continue
		}
		found.Uniforms = append(found.Uniforms, uniform)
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
	blocks, pointees := map[uint32]bool{}, map[uint32]uint32{}
	for op, operands := range m.instructions() {
		if op == opTypePointer {
			pointees[operands[0]] = operands[2]
		} else if op == opVariable && operands[2] == classUniform {
			blocks[pointees[operands[0]]] = true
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
