package gltf

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/scene"
)

// rotation returns the unit quaternion of x, y, z, w, or the identity if it has no length.
func rotation(xyzw mgl32.Vec4) mgl32.Quat {
	return narrowQuat(mgl64.Quat{W: float64(xyzw[3]), V: wide(xyzw.Vec3())})
}

func narrowQuat(q mgl64.Quat) mgl32.Quat {
	length := q.Len()
	if length == 0 {
		return mgl32.QuatIdent()
	}
	return mgl32.Quat{W: float32(q.W / length), V: narrow(q.V.Mul(1 / length))}
}

// placement is a node's transform, and its matrix with the file's own digits.
type placement struct {
	scene.Transform
	precise mgl64.Mat4
}

// transform returns a node's transform. A matrix with shear needs two: the
// result is then outer, with inner as its child.
func (n *nodeJSON) transform() (outer placement, inner *placement) {
	matrix := mgl64.Ident4()
	n.Matrix.fill64(matrix[:])
	if matrix.ApproxFuncEqual(mgl64.Ident4(), sameFloat) { // some exporters write it beside the real transform
		translation, xyzw, scale := mgl64.Vec3{}, mgl64.Vec4{3: 1}, mgl64.Vec3{1, 1, 1}
		n.Translation.fill64(translation[:])
		n.Rotation.fill64(xyzw[:])
		n.Scale.fill64(scale[:])
		turn := mgl64.Quat{W: xyzw[3], V: xyzw.Vec3()}.Normalize()
		return placement{
			scene.Transform{Translation: narrow(translation), Rotation: rotation(n.Rotation.or4(0, 0, 0, 1)), Scale: narrow(scale)},
			mgl64.Translate3D(translation.Elem()).Mul4(turn.Mat4()).Mul4(mgl64.Scale3D(scale.Elem())),
		}, nil
	}
	axes := [3]mgl64.Vec3{matrix.Col(0).Vec3(), matrix.Col(1).Vec3(), matrix.Col(2).Vec3()}
	if sheared(axes) {
		turn := straighten(&axes).Conjugate()
		inner = &placement{scene.Transform{Rotation: narrowQuat(turn), Scale: mgl32.Vec3{1, 1, 1}}, turn.Mat4()}
	}
	outer = placement{decompose(axes), mgl64.Mat4FromCols(axes[0].Vec4(0), axes[1].Vec4(0), axes[2].Vec4(0), matrix.Col(3))}
	outer.Translation = narrow(matrix.Col(3).Vec3())
	return outer, inner
}

func sameFloat(a, b float64) bool { return float32(a) == float32(b) }

func (p placement) setOn(node *scene.ModelNode) {
	if node.Transform, node.Precise = p.Transform, nil; p.precise != mgl64.Ident4() {
		node.Precise = new(p.precise)
	}
}

// sheared allows for matrices that were printed with few digits.
func sheared(axes [3]mgl64.Vec3) bool {
	x, y, z := unit(axes[0]), unit(axes[1]), unit(axes[2])
	return max(math.Abs(x.Dot(y)), math.Abs(y.Dot(z)), math.Abs(z.Dot(x))) > 1e-4
}

// straighten multiplies a matrix on the right by the rotation that leaves its
// columns at right angles, and returns that rotation. This is Jacobi's one-sided
// singular value decomposition.
func straighten(axes *[3]mgl64.Vec3) mgl64.Quat {
	total := mgl64.QuatIdent()
	for step := range 3 * 10 { // it converges in four or five sweeps
		i, j, k := step%3, (step+1)%3, (step+2)%3
		a, b := axes[i], axes[j]
		angle := math.Atan(2*a.Dot(b)/(a.Dot(a)-b.Dot(b))) / 2
		if math.IsNaN(angle) {
			continue
		}
		sin, cos := math.Sincos(angle)
		axes[i], axes[j] = a.Mul(cos).Add(b.Mul(sin)), b.Mul(cos).Sub(a.Mul(sin))
		var about mgl64.Vec3
		about[k] = 1
		total = total.Mul(mgl64.QuatRotate(angle, about))
	}
	return total
}

// decompose returns the rotation and scale of columns at right angles, any of which may be zero.
func decompose(axes [3]mgl64.Vec3) scene.Transform {
	// The longest columns have the most trustworthy directions, and the shortest follows from them.
	i := 0
	for n := range axes {
		if axes[n].Len() > axes[i].Len() {
			i = n
		}
	}
	j, k := (i+1)%3, (i+2)%3
	if axes[k].Len() > axes[j].Len() {
		j, k = k, j
	}
	var basis [3]mgl64.Vec3
	if basis[i] = unit(axes[i]); basis[i] == (mgl64.Vec3{}) {
		return scene.Transform{Rotation: mgl32.QuatIdent()}
	}
	if basis[j] = across(axes[j], basis[i]); axes[j].Len() < 1e-12*axes[i].Len() {
		basis[j] = perpendicular(basis[i])
	}
	basis[k] = basis[(k+1)%3].Cross(basis[(k+2)%3])

	turn := mgl64.Mat4ToQuat(mgl64.Mat3FromCols(basis[0], basis[1], basis[2]).Mat4())
	t := scene.Transform{Rotation: narrowQuat(turn)}
	for n := range axes {
		t.Scale[n] = number(axes[n].Dot(basis[n])).float() // negative for k in a mirror
	}
	return t
}
