package kiln_test

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
)

// save changes a file as many editors do: by renaming a new one over it.
func save(t *testing.T, file string, change func(string) string) {
	t.Helper()
	old, _ := os.ReadFile(file)
	check(t, os.WriteFile(file+".swp", []byte(change(string(old))), 0o666))
	check(t, os.Rename(file+".swp", file))
}

func appending(text string) func(string) string {
	return func(old string) string { return old + text }
}

func TestHotReloadOfATemplate(t *testing.T) {
	dir := t.TempDir()
	check(t, kiln.WriteTemplates(dir))
	if err := kiln.WriteTemplates(dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("over existing files, WriteTemplates = %v", err)
	}
	r := newRig(t, kiln.Options{Templates: dir, HotReload: true})
	r.add(marked("lit"), 0, 0, 0)
	r.add(unlit.Material{}.Datablock(), 2, 0, 0)
	r.frame()
	before := r.PSOStats().StagesCompiled

	template := filepath.Join(dir, "Pbs", "PixelShader_ps.glsl")
	release := r.device.Hold("first edit")
	save(t, template, appending("\n// first edit\n"))
	r.until("the rebuild is queued", func(kiln.FrameStats) bool { return r.PSOStats().StagesCompiled > before })
	if stats := r.frame(); stats.Instances != 2 || stats.Wait != 0 {
		t.Errorf("during the rebuild, stats = %+v", stats)
	}
	release()
	r.until("the edit shows", func(kiln.FrameStats) bool { return r.drew("first edit") })
	if compiled := r.PSOStats().StagesCompiled - before; compiled != 1 {
		t.Errorf("%d stages were compiled, and only one changed", compiled)
	}

	save(t, template, func(old string) string { return "// second edit\n@property( open\n" + old })
	r.until("the mistake is reported", func(kiln.FrameStats) bool { return r.ReloadErr() != nil })
	if message := r.ReloadErr().Error(); !strings.Contains(message, "PixelShader_ps.glsl:2") {
		t.Errorf("the error lacks the file and line: %s", message)
	}
	if !r.drew("first edit") || r.drew("second edit") || len(r.Failures()) > 0 {
		t.Error("the mistake changed something")
	}

	save(t, template, func(old string) string { return strings.Replace(old, "@property( open\n", "", 1) })
	r.until("the mended edit shows", func(kiln.FrameStats) bool { return r.drew("second edit") })
	check(t, r.ReloadErr())
}

func TestHotReloadMendsAFailedPSO(t *testing.T) {
	library := t.TempDir()
	piece := filepath.Join(library, "Mine_piece_ps.glsl")
	save(t, piece, appending("@piece( custom_ps_posExecution )// broken\n@end\n"))
	r := newRig(t, kiln.Options{Libraries: []string{library}, HotReload: true})
	r.device.Fail("broken")
	r.add(marked("lit"), 0, 0, 0)
	if r.frame(); len(r.Failures()) != 1 {
		t.Fatalf("failures = %v", r.Failures())
	}
	save(t, piece, func(old string) string { return strings.Replace(old, "broken", "mended", 1) })
	r.until("the item is drawn", func(kiln.FrameStats) bool { return r.drew("mended") })
	if len(r.Failures())+r.PSOStats().Failed > 0 {
		t.Errorf("failures remain: %v", r.Failures())
	}
}

func TestHotReloadOfAWorkspace(t *testing.T) {
	dir := t.TempDir()
	script, shader := filepath.Join(dir, "fill.compositor"), filepath.Join(dir, "fill.glsl")
	save(t, shader, appending("vec4 shade(vec2 uv) { return vec4(1); }\n"))
	save(t, script, appending(`material Fill { shader fill.glsl }
compositor_node Only
{
	in 0 output
	target output { pass render_quad { material Fill } }
}
workspace Main { connect_output Only 0 }
`))
	workspace, err := compositor.LoadWorkspace(script)
	check(t, err)
	r := newRig(t, kiln.Options{Workspace: workspace, HotReload: true, Settings: kiln.Settings{Policy: kiln.Fallback}})
	r.device.Fail("broken")
	r.frame()

	save(t, shader, appending("float second;\n"))
	r.until("the edit shows", func(stats kiln.FrameStats) bool {
		if stats.Wait != 0 {
			t.Error("a frame waited for the new workspace")
		}
		return r.drew("second")
	})

	save(t, shader, appending("float broken;\n"))
	r.until("the failure is reported", func(kiln.FrameStats) bool { return r.ReloadErr() != nil })
	save(t, script, appending("nonsense\n"))
	r.until("the script's mistake is reported", func(kiln.FrameStats) bool {
		return r.ReloadErr() != nil && strings.Contains(r.ReloadErr().Error(), "nonsense")
	})
	if !r.drew("second") {
		t.Error("the working workspace was lost")
	}
}

func TestAReloadAwaitsAndFailsOnlyWhatIsDrawn(t *testing.T) {
	library, log := t.TempDir(), new(strings.Builder)
	piece := filepath.Join(library, "Mine_piece_all.glsl")
	r := newRig(t, kiln.Options{
		Libraries: []string{library}, Logger: slog.New(slog.NewTextHandler(log, nil)), Settings: kiln.Settings{Policy: kiln.Fallback},
	})
	r.device.Fail("no such field")
	r.add(marked("lit"), 0, 0, 0)
	r.add(marked("out of view"), 0, 0, 100)
	r.until("the spares are built", func(kiln.FrameStats) bool { return r.Idle() && r.PSOStats().Pending == 0 })

	release := r.device.Hold("edited")
	save(t, piece, appending(`@piece( custom_ps_posExecution )// edited
@property( hlms_type_unlit )// no such field
@end
@end
`))
	r.Reload()
	if r.frame(); r.Progress().Reloading < 1 || r.Progress().Reloading > 2 { // the item's, and the tone map's
		t.Errorf("progress = %+v", r.Progress())
	}
	release()
	r.until("the edit shows", func(kiln.FrameStats) bool { return r.drew("edited") })
	r.settle()
	check(t, errors.Join(append(r.Failures(), r.ReloadErr())...))
	if !strings.Contains(log.String(), "not in view") {
		t.Errorf("the log lacks Unlit's failure:\n%s", log)
	}
}

func TestAReloadedLibraryMayEndWhatAGeneralShaderCovers(t *testing.T) {
	library := t.TempDir()
	r := newRig(t, kiln.Options{Libraries: []string{library}, Settings: kiln.Settings{Specialize: kiln.SpecializeNever}})
	r.add(pbs.Default().Datablock(), 0, 0, 0)
	if stats := r.frame(); stats.General != 1 {
		t.Fatalf("at first, stats = %+v", stats)
	}
	save(t, filepath.Join(library, "Mine_piece_ps.glsl"), appending("@property( !normal_map )@piece( custom_ps_functions )// smooth\n@end\n@end\n"))
	r.Reload()
	r.until("the piece shows", func(kiln.FrameStats) bool { return r.drew("// smooth") })
}

func TestADatablocksMisspeltHookIsNamedOnce(t *testing.T) {
	log := new(strings.Builder)
	r := newRig(t, kiln.Options{Logger: slog.New(slog.NewJSONHandler(log, nil))})
	for _, name := range []string{"oak", "elm"} {
		d := marked(name)
		d.SetPiece("custom_ps_postExecution", "discard;")
		r.add(d, 0, 0, 0)
	}
	r.frame()
	if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, `did you mean \"custom_ps_posExecution\"?","material":"oak"`) {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestAMistakeIsRefusedAfterAFrameThatShowedNothing(t *testing.T) {
	library := t.TempDir()
	r := newRig(t, kiln.Options{Libraries: []string{library}})
	r.settle()
	r.Settings.Width = 1 << 20
	save(t, filepath.Join(library, "Open_piece_ps.glsl"), func(string) string { return "@piece( open )@property( open\n@end\n" })
	for range 3 {
		if _, err := r.Frame(t.Context(), 0); err == nil {
			t.Fatal("a frame of that size has been drawn")
		}
	}
	r.Settings.Width = 64
	r.Reload()
	if r.settle(); r.ReloadErr() == nil {
		t.Error("the mistake has been accepted")
	}
}
