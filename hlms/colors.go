package hlms

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/gpu"
)

// colorCount is the property that counts a pass's colour targets, if it has several.
const colorCount = "hlms_colors"

func countColors(target gpu.Target) int {
	if absent := slices.Index(target.MoreColors[:], gpu.NoFormat); absent >= 0 {
		return 1 + absent
	}
	return gpu.MaxColors
}

var firstOutput = regexp.MustCompile(`layout\s*\(\s*location\s*=\s*0\s*\)\s*out\b`)

// withColors gives a pixel stage outColor1 and so on, with no line moved. They start
// at zero, so that a shader which knows nothing of them leaves no garbage.
func withColors(text string, count int) string {
	at := firstOutput.FindStringIndex(text)
	if count < 2 || at == nil {
		return text
	}
	var declared, cleared strings.Builder
	for n := 1; n < count; n++ {
		fmt.Fprintf(&declared, "layout( location = %d ) out vec4 outColor%[1]d; ", n)
		fmt.Fprintf(&cleared, "outColor%d = vec4( 0.0 ); ", n)
	}
	return aroundMain(text[:at[0]]+declared.String()+text[at[0]:], "kilnColorsMain", cleared.String(), "")
}
