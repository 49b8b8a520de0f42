package examples_test

import (
	"image"
	"image/color"
	"path/filepath"
	"regexp"
	"testing"
)

func red(c color.NRGBA) bool    { return c.A == 255 && c.R/2 > max(c.G, c.B) }
func green(c color.NRGBA) bool  { return c.A == 255 && int(c.G) > int(max(c.R, c.B))+40 }
func blue(c color.NRGBA) bool   { return c.A == 255 && int(c.B) > int(max(c.R, c.G))+30 }
func orange(c color.NRGBA) bool { return c.A == 255 && c.R > c.G && int(c.G) > int(c.B)+25 }

// Each check runs the example of its name, with a red ball left of a green one.
var checks = map[string]func(*testing.T, *program){
	"image": func(t *testing.T, p *program) {
		picture, _ := p.picture(t)
		wantLeftOf(t, picture, red, green)
		if corner := at(picture, 0, 0); corner.A != 0 {
			t.Errorf("the corner is %v, want it transparent", corner)
		}
	},
	"scene": func(t *testing.T, p *program) {
		picture, _ := p.picture(t)
		wantLeftOf(t, picture, red, green)
		wantLeftOf(t, picture, green, blue)
		if shadow, lit := at(picture, 450, 245), at(picture, 450, 285); int(shadow.G)+20 > int(lit.G) {
			t.Errorf("the blue box's shadow is %v, and the floor %v", shadow, lit)
		}
	},
	"listener": func(t *testing.T, p *program) {
		picture, output := p.picture(t)
		wantText(t, output, `tid \d+ made a Pbs shader`)
		if dry, wet := find(t, picture, red), find(t, picture, blue); dry.Y >= wet.Y {
			t.Errorf("the water at %v is not below the red ball's top at %v", wet, dry)
		}
	},
	"hlmstype": func(t *testing.T, p *program) {
		picture, _ := p.picture(t)
		find(t, picture, orange)
		find(t, picture, func(outline color.NRGBA) bool { return outline == color.NRGBA{A: 255} })
	},
	"grass": func(t *testing.T, p *program) {
		// The walker has trodden a patch right of the middle.
		picture, _ := p.picture(t)
		wantLeftOf(t, picture, green, orange)
	},
	"graphnode": func(t *testing.T, p *program) {
		// Copies that were never moved would lie on each other.
		picture, _ := p.picture(t)
		if runs(picture, red) < 2 {
			t.Error("no row crosses two red balls")
		}
	},
	"graphpass": func(t *testing.T, p *program) {
		picture, output := p.picture(t)
		wantText(t, output, `/display/advance threadsafe\n/display/turn scene-write`)
		wantLeftOf(t, picture, green, red)
	},
	"custompass": func(t *testing.T, p *program) {
		_, output := p.picture(t)
		wantText(t, output, `(?s)^exposure 0\.05, brightness 0\.[012].*brightness 0\.[56]\d\n$`)
	},
	"postprocess": func(t *testing.T, p *program) {
		picture, _ := p.picture(t)
		if corner, top := at(picture, 0, 0), at(picture, 320, 0); !orange(top) || corner.R >= top.R {
			t.Errorf("the top is %v and the corner %v, want sepia that darkens outwards", top, corner)
		}
		if n, _ := measure(picture, green); n > 0 {
			t.Errorf("%d pixels are still green", n)
		}
	},
	"reflection": func(t *testing.T, p *program) {
		// The mirror ball, which shows a blue sky, fills the picture down to its middle.
		picture, _ := p.picture(t)
		ball := picture.(*image.NRGBA).SubImage(image.Rect(0, 0, 640, 180))
		find(t, ball, blue)
		reds, left := measure(ball, red)
		greens, right := measure(ball, green)
		if min(reds, greens) < 50 || left.X >= right.X {
			t.Errorf("it shows %d red pixels at %v, and %d green at %v", reds, left, greens, right)
		}
	},
	"deferred": func(t *testing.T, p *program) {
		picture, _ := p.picture(t)
		wantLeftOf(t, picture, red, green)
		if c := find(t, picture, green); int(at(picture, c.X-25, c.Y-25).G) < int(at(picture, c.X+25, c.Y+25).G)+20 {
			t.Error("the green ball is no brighter towards the lamp")
		}
	},
	"compute": func(t *testing.T, p *program) {
		picture, _ := p.picture(t)
		if bars, ball := find(t, picture, blue), find(t, picture, red); bars.Y <= ball.Y {
			t.Errorf("the bars at %v are not below the ball at %v", bars, ball)
		}
	},
	"window": func(t *testing.T, p *program) {
		screen, _ := p.window(t, showsBothBalls)
		wantLeftOf(t, screen, red, green)
	},
	"rawgl": func(t *testing.T, p *program) {
		screen, _ := p.window(t, showsBothBalls)
		wantColor(t, "the backdrop", at(screen, 4, 4), color.NRGBA{0, 51, 153, 255})
		wantColor(t, "the band over the backdrop", at(screen, 4, 180), color.NRGBA{128, 153, 77, 255})

		// Just above the band is the ball itself. In the band, half of it is yellow.
		x := find(t, screen, red).X
		if ball, band := at(screen, x, 171), at(screen, x, 172); !red(ball) {
			t.Errorf("above the band is %v, want the red ball", ball)
		} else {
			wantColor(t, "the band over the ball", band, color.NRGBA{128 + ball.R/2, 128 + ball.G/2, ball.B / 2, 255})
		}
	},
	"game": func(t *testing.T, p *program) {
		// It never stands still. Its own tests play it.
		p.moving = true
		p.window(t, func(screen image.Image) bool {
			coat, _ := measure(screen, red)
			totems, _ := measure(screen, blue)
			return coat > 100 && totems > 100
		})
	},
	"loading": checkLoading,
}

func checkLoading(t *testing.T, p *program) {
	screen, output := p.window(t, showsBothBalls)
	wantText(t, output, `[1-9]\d* PSOs queued`)
	if bar := at(screen, 70, 328); orange(bar) {
		t.Error("the bar is still there beside the model")
	}
}

func TestTheFirstReleasesLoadingExample(t *testing.T) {
	t.Parallel()
	checkLoading(t, &program{path: filepath.Join(build(t, "./testdata/v1/loading"), "loading"), model: writeBalls(t), dir: t.TempDir()})
}

func showsBothBalls(screen image.Image) bool {
	reds, _ := measure(screen, red)
	greens, _ := measure(screen, green)
	return reds > 1000 && greens > 1000
}

func TestExamples(t *testing.T) {
	mains, err := filepath.Glob("*/main.go")
	if err != nil || len(mains) != len(checks) {
		t.Fatalf("there are %d checks for the examples %q (%v)", len(checks), mains, err)
	}
	binaries, model := build(t, "./..."), writeBalls(t)
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, &program{path: filepath.Join(binaries, name), model: model, dir: t.TempDir()})
		})
	}
}

func wantText(t *testing.T, output, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(output) {
		t.Errorf("the output does not match %q:\n%s", pattern, output)
	}
}
