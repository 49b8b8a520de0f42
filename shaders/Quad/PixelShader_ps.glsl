@insertpiece( kiln_pass_decl )
@insertpiece( hlms_material_decl )
@insertpiece( hlms_listener_decl )
@property( quad_inputs )
@property( quad_multisampled )
uniform sampler2DMS input0;
@else
uniform sampler2D input0;
@end
@end
@foreach( quad_inputs, n, 1 )
@property( quad_multisampled && quad_veil )
uniform sampler2DMS input@n;
@else
uniform sampler2D input@n;
@end
@end
layout( location = 0 ) in vec2 vUV;
layout( location = 0 ) out vec4 outColor;

@insertpiece( quad_shader )

void main()
{
@property( quad_tone_map || quad_downsample || quad_copy )
	// Never true. Without a discard or a depth test, llvmpipe compiles a shader twice.
	if( vUV.x < -1.0 )
		discard;
@end
	outColor = shade( vUV );
}
