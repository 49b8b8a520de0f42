package gltf

import (
	"math"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// objectPointer splits a KHR_animation_pointer into a list, an index and a property.
var objectPointer = regexp.MustCompile(`^/(nodes|meshes|materials|cameras|extensions/KHR_lights_punctual/lights)/(\d{1,9})/(.{1,200})$`)

const lightList = "extensions/KHR_lights_punctual/lights"

// objectKey names an element of one of the document's lists.
type objectKey struct {
	list  string
	index int
}

// splitPointer returns an empty key for a pointer into no list that can be animated.
func splitPointer(pointer string) (key objectKey, property string) {
	parts := objectPointer.FindStringSubmatch(pointer)
	if parts == nil {
		return objectKey{}, ""
	}
	index, _ := strconv.Atoi(parts[2]) // a few digits
	return objectKey{parts[1], index}, parts[3]
}

// motion is the animated properties of a material, a light or a camera. They are
// written into its JSON, which is then converted again, so an animated value
// means just what a written one does.
type motion struct {
	mu         sync.Mutex // since scenes on several goroutines may hold the model
	parameters []parameter
	// maps are those whose transform is animated.
	maps []*mapJSON
	// controls are indices in Model.Controls. A material has one for each of its datablocks.
	controls []int
}

type parameter struct {
	property string
	types    []string // of its accessor
	// rest is the file's own value, and nil if that means unlimited or automatic.
	rest []float32
	// set writes a value into the JSON, or the file's own for an empty one.
	set func(value []float32)
}

// defaults has what a property, or each of its components, is when a file leaves it out, unless that is 0.
var defaults = map[string]float32{
	"basecolorfactor": 1, "metallicfactor": 1, "roughnessfactor": 1, "alphacutoff": 0.5, "scale": 1, "strength": 1,
	"emissivestrength": 1, "ior": 1.5, "specularfactor": 1, "specularcolorfactor": 1, "diffusefactor": 1, "glossinessfactor": 1,
	"diffusetransmissioncolorfactor": 1, "attenuationcolor": 1,
	"iridescenceior": 1.3, "iridescencethicknessminimum": 100, "iridescencethicknessmaximum": 400,
	"color": 1, "intensity": 1, "outerconeangle": math.Pi / 4,
}

// unlimited are the properties for which 0 is not a value to blend towards.
var unlimited = []string{"attenuationdistance", "range", "zfar", "aspectratio"}

// findMotions runs before materials are converted, which must make room for what is animated.
func (l *loader) findMotions() {
	l.motions = map[objectKey]*motion{}
	lists := map[string]reflect.Value{
		"materials": reflect.ValueOf(l.doc.Materials), "cameras": reflect.ValueOf(l.doc.Cameras),
		lightList: reflect.ValueOf(l.doc.Extensions.Punctual.Lights),
	}
	for _, animation := range l.doc.Animations {
		for _, c := range animation.Channels {
			key, property := splitPointer(c.pointer())
			list, ok := lists[key.list]
			if !ok || key.index >= list.Len() {
				continue
			}
			if l.motions[key] == nil {
				l.motions[key] = new(motion)
			}
			if m := l.motions[key]; m.find(property) < 0 {
				m.add(list.Index(key.index), property)
			}
		}
	}
}

// find returns the index of a parameter, or -1.
func (m *motion) find(property string) int {
	if m == nil {
		return -1
	}
	return slices.IndexFunc(m.parameters, func(p parameter) bool { return strings.EqualFold(p.property, property) })
}

// add makes a parameter of a property, if the object has such a number or vector.
func (m *motion) add(object reflect.Value, property string) {
	var info *mapJSON
	for name := range strings.SplitSeq(property, "/") {
		if object = reflect.Indirect(object); object.Kind() != reflect.Struct {
			return
		}
		if found, ok := reflect.TypeAssert[*mapJSON](object.Addr()); ok {
			info = found
		}
		if object = field(object, name); name == "KHR_texture_transform" && object.IsValid() {
			if object.IsNil() { // exporters leave out a transform that is at rest
				object.Set(reflect.New(object.Type().Elem()))
			}
			m.maps = append(m.maps, info)
		}
	}
	if !object.IsValid() {
		return
	}
	p := parameter{property: property, types: []string{"SCALAR"}}
	name := strings.ToLower(path.Base(property))
	absent := defaults[name]
	switch place := object.Addr().Interface().(type) {
	case *number:
		p.rest = []float32{place.float()}
		p.set = setter(place, func(value []float32) number { return number(value[0]) })
	case **number:
		p.rest = []float32{(*place).or(absent)}
		p.set = setter(place, func(value []float32) *number { return new(number(value[0])) })
	case *vector:
		p.rest = []float32{absent, absent, absent, absent}
		place.fill(p.rest)
		p.types = []string{"VEC3", "VEC4", "VEC2"}
		p.set = setter(place, func(value []float32) (v vector) {
			for _, x := range value {
				v = append(v, number(x))
			}
			return v
		})
	default:
		return
	}
	if slices.Contains(unlimited, name) && finiteDistance(p.rest[0]) == 0 {
		p.rest = nil
	}
	m.parameters = append(m.parameters, p)
}

// field returns the field that encoding/json fills from a member, or the zero Value.
func field(object reflect.Value, member string) reflect.Value {
	for f, value := range object.Fields() {
		if tag, tagged := f.Tag.Lookup("json"); tagged && tag == member || !tagged && strings.EqualFold(f.Name, member) {
			return value
		}
	}
	return reflect.Value{}
}

func setter[T number | *number | vector](place *T, convert func([]float32) T) func([]float32) {
	rest := *place
	return func(value []float32) {
		if *place = rest; len(value) > 0 {
			*place = convert(value)
		}
	}
}

// follow returns a control's function, which converts the object with these values in it.
func follow[T any](m *motion, convert func() T) func(values [][]float32) T {
	return func(values [][]float32) T {
		m.mu.Lock()
		defer m.mu.Unlock()
		for i, value := range values {
			m.parameters[i].set(value)
		}
		return convert()
	}
}
