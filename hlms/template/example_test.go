package template_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/kiln-render/kiln/hlms/template"
)

func Example() {
	set, err := template.Load(template.Folder{Name: "toon", FS: fstest.MapFS{
		"PixelShader_ps.glsl": {Data: []byte(
			"@insertpiece( samplers )@property( fog )uniform vec3 fog;\n@end\n")},
		"Textures_piece_ps.any": {Data: []byte(
			"@piece( samplers )@foreach( textures, n )uniform sampler2D map@n;\n@end\n@end\n")},
	}})
	if err != nil {
		log.Fatal(err)
	}

	var props template.Properties
	props.Set("textures", 2)
	props.Set("fog", 1)

	var expander template.Expander
	out, err := expander.Expand(set, template.PixelStage, &props, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", out.Text)
	fmt.Println("line 2 is from", out.Locate(2))
	// Output:
	// uniform sampler2D map0;
	// uniform sampler2D map1;
	// uniform vec3 fog;
	// line 2 is from toon/Textures_piece_ps.any:1:42
}
