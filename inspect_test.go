package kiln_test

import (
	"slices"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/pso"
)

func TestLookOfNamesTheTier(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Shadows: true}})
	_, item := r.add(pbs.Default().Datablock(), 0, 0, 0)
	if _, ok := r.LookOf(item); ok {
		t.Error("an item has a look before any frame")
	}
	for mode, want := range map[kiln.Specialize]kiln.Tier{kiln.SpecializeAlways: kiln.OwnPSO, kiln.SpecializeNever: kiln.GeneralShader} {
		r.Settings.Specialize = mode
		r.frame()
		look, ok := r.LookOf(item)
		if !ok || look.Tier != want || look.Key != look.Request.Key() {
			t.Fatalf("%v: %+v, %t", mode, look, ok)
		}
		if general := slices.Contains(look.Request.Properties, pso.Property{Name: "ubershader", Value: 1}); general != (want == kiln.GeneralShader) {
			t.Errorf("%v: the properties are %v", mode, look.Request.Properties)
		}
	}
	check(t, r.Scene().RemoveItem(item))
	if _, ok := r.LookOf(item); ok {
		t.Error("a removed item has a look")
	}
}
