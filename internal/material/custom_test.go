package material_test

import (
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/shaders"
)

func TestUsersTemplatesLimitWhatIsCovered(t *testing.T) {
	for _, c := range []struct {
		library        string
		templates      template.Folder
		core, extended bool
	}{
		{"@property( hlms_shadows || fog ) @end", pbs.Type().Templates, true, true},
		{"@property( (fog) && !clearcoat ) @end", pbs.Type().Templates, false, false},
		{"", template.Folder{FS: fstest.MapFS{}}, true, false},
	} {
		o := hlms.Options{
			Types: []hlms.Type{pbs.Type()}, Common: template.Folder{FS: shaders.Common},
			Libraries: []template.Folder{{FS: fstest.MapFS{"My_piece_ps.glsl": {Data: []byte(c.library)}}}},
		}
		o.Types[0].Templates = c.templates
		survey := material.NewSurvey(o.Common, o.Libraries)
		material.Adapt(&o, &survey)
		covers := o.Types[0].Covers
		if core, extended := covers(pbs.Default().Datablock()), covers(pbs.Material{Sheen: &pbs.Sheen{}}.Datablock()); core != c.core || extended != c.extended {
			t.Errorf("library %q: core is covered %t, and sheen %t", c.library, core, extended)
		}
	}
}
