package script_test

import (
	"fmt"
	"log"

	"github.com/kiln-render/kiln/compositor/script"
)

func Example() {
	s, err := script.Parse("main.compositor", []byte(`
compositor_node Main
{
	in 0 window
	texture hdr target_width target_height PFG_RGBA16_FLOAT msaa_auto

	target hdr
	{
		pass clear { colour_value 0.2 0.4 0.6 1 }
		pass render_scene { }
	}
	target window
	{
		pass render_quad
		{
			material Kiln/ToneMap
			input 0 hdr
		}
	}
}

workspace Default { connect_output Main 0 }`))
	if err != nil {
		log.Fatal(err)
	}
	plan, err := s.Link("")
	if err != nil {
		log.Fatal(err)
	}
	for _, pass := range plan.Nodes[0].Passes {
		fmt.Println(pass.Kind, "into", plan.Textures[pass.Target].Name)
	}
	first := plan.WarmUp().Nodes[0].Passes[0]
	fmt.Println(first.Kind, first.Mode)
	// Output:
	// clear into hdr
	// render_scene into hdr
	// render_quad into output
	// warm_up collect
}
