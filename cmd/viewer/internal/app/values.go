package app

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/internal/mipmap"
)

// Choice is a flag that takes one of a few words.
type Choice struct {
	Word  string
	Words []string
}

// NewChoice returns a choice whose default is the first word.
func NewChoice(words ...string) Choice { return Choice{Word: words[0], Words: words} }

// Index returns the place of the chosen word.
func (c *Choice) Index() int { return slices.Index(c.Words, c.Word) }

func (c *Choice) String() string { return c.Word }

// Type lists the words, for the help.
func (c *Choice) Type() string { return strings.Join(c.Words, "|") }

// Set chooses a word.
func (c *Choice) Set(word string) error {
	if !slices.Contains(c.Words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.Words, ", "))
	}
	c.Word = word
	return nil
}

// Size is a flag of the form WxH.
type Size struct {
	Width, Height int
}

// maxSide is the largest texture of today's devices.
const maxSide = 32768

func (s *Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// Aspect returns the width over the height.
func (s *Size) Aspect() float32 { return float32(s.Width) / float32(s.Height) }

// Type gives the form, for the help.
func (s *Size) Type() string { return "WxH" }

// Set parses a size.
func (s *Size) Set(text string) error {
	left, right, _ := strings.Cut(strings.ToLower(text), "x")
	width, errWidth := strconv.Atoi(left)
	height, errHeight := strconv.Atoi(right)
	if errWidth != nil || errHeight != nil || min(width, height) < 1 || max(width, height) > maxSide {
		return fmt.Errorf("want a width and a height from 1 to %d, such as 1280x720", maxSide)
	}
	*s = Size{width, height}
	return nil
}

// triple is a flag of three numbers.
type triple struct {
	value mgl64.Vec3
	given bool
	form  string
	// pairs lets the third be left out, and short says that it was.
	pairs, short bool
}

func (t *triple) String() string {
	if !t.given {
		return ""
	}
	if t.short {
		return fmt.Sprintf("%g,%g", t.value[0], t.value[1])
	}
	return fmt.Sprintf("%g,%g,%g", t.value[0], t.value[1], t.value[2])
}

func (t *triple) Type() string { return t.form }

func (t *triple) Set(text string) error {
	fields := strings.Split(text, ",")
	if t.short, t.value[2] = t.pairs && len(fields) == 2, 0; len(fields) != 3 && !t.short {
		return fmt.Errorf("want the numbers %s", t.form)
	}
	for i, field := range fields {
		number, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !finite(float64(float32(number))) {
			return fmt.Errorf("%q is not a number", field)
		}
		t.value[i] = number
	}
	t.given = true
	return nil
}

func finite(number float64) bool { return !math.IsNaN(number) && !math.IsInf(number, 0) }

// background is a flag that is transparent or #RRGGBB.
type background struct {
	text  string
	color mgl32.Vec4
}

func (b *background) String() string { return b.text }
func (b *background) Type() string   { return "transparent|#RRGGBB" }

func (b *background) Set(text string) error {
	if text == "transparent" {
		*b = background{text: text}
		return nil
	}
	digits := strings.TrimPrefix(text, "#")
	rgb, err := strconv.ParseUint(digits, 16, 24)
	if err != nil || len(digits) != 6 {
		return errors.New(`want "transparent" or a colour such as "#202430"`)
	}
	*b = background{text: text, color: mgl32.Vec4{3: 1}}
	for i := range 3 {
		b.color[i] = float32(mipmap.DecodeSRGB(float64(rgb>>(16-8*i)&0xff) / 255))
	}
	return nil
}
