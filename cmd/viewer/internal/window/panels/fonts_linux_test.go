package panels

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/image/font/gofont/gomono"
)

func TestSystemFontsAreFoundInTheBackground(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_DATA_HOME", dir)
	t.Setenv("XDG_DATA_DIRS", dir)
	if err := os.Mkdir(filepath.Join(dir, "fonts"), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"broken.ttf": gomono.TTF[:500], "whole.ttf": gomono.TTF} {
		if err := os.WriteFile(filepath.Join(dir, "fonts", name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const unassigned = '\U000e0fff'
	var fonts Fonts
	if fonts.find(unassigned) != nil || fonts.find('Ж') != nil {
		t.Error("the first call waited for the search")
	}
	for limit := time.Now().Add(time.Minute); fonts.Version() == 0 && time.Now().Before(limit); {
		time.Sleep(time.Millisecond)
	}
	if fonts.find('Ж') == nil || fonts.find(unassigned) != nil {
		t.Errorf("found %v", fonts.found)
	}
}
