package app

import (
	"errors"
	"strings"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// Up is a flag that names a file's vertical axis. The model is turned until that
// is +Y, so the orbit, the grid and the environment need not know.
type Up struct{ word string }

// upright has the images of the file's X, Y and Z. They are exact, unlike sines.
var upright = map[string]mgl64.Mat3{
	"y": {1, 0, 0, 0, 1, 0, 0, 0, 1}, "-y": {1, 0, 0, 0, -1, 0, 0, 0, -1},
	"z": {1, 0, 0, 0, 0, -1, 0, 1, 0}, "-z": {1, 0, 0, 0, 0, 1, 0, -1, 0},
	"x": {0, 1, 0, -1, 0, 0, 0, 0, 1}, "-x": {0, -1, 0, 1, 0, 0, 0, 0, 1},
}

func (u *Up) String() string { return u.word }

// Type gives the form, for the help.
func (u *Up) Type() string { return "[-]x|y|z" }

// Set takes either case, and a plus sign.
func (u *Up) Set(text string) error {
	word := strings.TrimPrefix(strings.ToLower(text), "+")
	if _, ok := upright[word]; !ok {
		return errors.New("want x, y, z, -x, -y or -z")
	}
	u.word = word
	return nil
}

// ToWorld returns where a point of the file ends up.
func (u *Up) ToWorld(point mgl64.Vec3) mgl64.Vec3 { return upright[u.word].Mul3x1(point) }

// ToFile is the inverse of ToWorld.
func (u *Up) ToFile(point mgl64.Vec3) mgl64.Vec3 { return upright[u.word].Transpose().Mul3x1(point) }

func (u *Up) rotation() mgl32.Quat {
	q := mgl64.Mat4ToQuat(upright[u.word].Mat4())
	return mgl32.Quat{W: float32(q.W), V: mgl32.Vec3{float32(q.X()), float32(q.Y()), float32(q.Z())}}
}
