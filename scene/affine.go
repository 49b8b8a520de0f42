package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// affine is the top three rows of a matrix, as the device takes them.
type affine = gpu.Instance

func identity() affine { return affine{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}} }

func toAffine(m mgl32.Mat4) affine { return affine{m.Row(0), m.Row(1), m.Row(2)} }

func toMat4(m *affine) mgl32.Mat4 {
	return mgl32.Mat4FromRows(m[0], m[1], m[2], mgl32.Vec4{0, 0, 0, 1})
}

// withDefaults gives the zero values of t their meaning.
func (t Transform) withDefaults() Transform {
	if t.Rotation == (mgl32.Quat{}) && t.Scale == (mgl32.Vec3{}) {
		t.Scale = mgl32.Vec3{1, 1, 1}
	}
	if !moderate(&t.Rotation) {
		t.Rotation = normalized(t.Rotation)
	}
	return t
}

func (t *Transform) finite() bool {
	return finite3(t.Translation) && finite(t.Rotation.W) && finite3(t.Rotation.V) && finite3(t.Scale)
}

// moderate reports whether it is safe to divide by the squared length of q, as
// it is for every rotation that a node holds.
func moderate(q *mgl32.Quat) bool {
	squared := q.W*q.W + q.V[0]*q.V[0] + q.V[1]*q.V[1] + q.V[2]*q.V[2]
	return squared > 1e-4 && squared < 1e4
}

// normalized takes zero for the identity.
func normalized(q mgl32.Quat) mgl32.Quat {
	if q == (mgl32.Quat{}) {
		return mgl32.QuatIdent()
	}
	v := quaternion(q).normalized()
	return mgl32.Quat{W: v.w, V: mgl32.Vec3{v.x, v.y, v.z}}
}

// compose sets m to the matrix of t.
func compose(m *affine, t *Transform) {
	w, x, y, z := t.Rotation.W, t.Rotation.V[0], t.Rotation.V[1], t.Rotation.V[2]
	k := 2 / (w*w + x*x + y*y + z*z)
	xk, yk, zk := x*k, y*k, z*k
	xx, yy, zz := x*xk, y*yk, z*zk
	xy, xz, yz := x*yk, x*zk, y*zk
	wx, wy, wz := w*xk, w*yk, w*zk
	sx, sy, sz := t.Scale[0], t.Scale[1], t.Scale[2]
	m[0][0], m[0][1], m[0][2], m[0][3] = (1-yy-zz)*sx, (xy-wz)*sy, (xz+wy)*sz, t.Translation[0]
	m[1][0], m[1][1], m[1][2], m[1][3] = (xy+wz)*sx, (1-xx-zz)*sy, (yz-wx)*sz, t.Translation[1]
	m[2][0], m[2][1], m[2][2], m[2][3] = (xz-wy)*sx, (yz+wx)*sy, (1-xx-yy)*sz, t.Translation[2]
}

// multiply sets m, which must not be b, to a times b.
func multiply(m, a, b *affine) {
	for r := range m {
		x, y, z, w := a[r][0], a[r][1], a[r][2], a[r][3]
		m[r][0] = x*b[0][0] + y*b[1][0] + z*b[2][0]
		m[r][1] = x*b[0][1] + y*b[1][1] + z*b[2][1]
		m[r][2] = x*b[0][2] + y*b[1][2] + z*b[2][2]
		m[r][3] = x*b[0][3] + y*b[1][3] + z*b[2][3] + w
	}
}

func determinant(m *affine) float32 {
	return m[0][0]*(m[1][1]*m[2][2]-m[1][2]*m[2][1]) +
		m[0][1]*(m[1][2]*m[2][0]-m[1][0]*m[2][2]) +
		m[0][2]*(m[1][0]*m[2][1]-m[1][1]*m[2][0])
}

// collapses reports whether m maps everything to one point.
func collapses(m *affine) bool {
	var zero mgl32.Vec3
	return m[0].Vec3() == zero && m[1].Vec3() == zero && m[2].Vec3() == zero
}

func column(m *affine, c int) mgl32.Vec3 { return mgl32.Vec3{m[0][c], m[1][c], m[2][c]} }

// unit returns the direction of v, however long or short, if it has one.
func unit(v mgl32.Vec3) (mgl32.Vec3, bool) {
	x, y, z := float64(v[0]), float64(v[1]), float64(v[2])
	length := math.Sqrt(x*x + y*y + z*z)
	return mgl32.Vec3{float32(x / length), float32(y / length), float32(z / length)}, length > 0 && finite3(v)
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// finite relies on zero times an infinity or a NaN being NaN.
func finite(x float32) bool { return x*0 == 0 }

func finite3(v mgl32.Vec3) bool { return v[0]*0+v[1]*0+v[2]*0 == 0 }

func allFinite(values ...float32) bool {
	for _, x := range values {
		if !finite(x) {
			return false
		}
	}
	return true
}
