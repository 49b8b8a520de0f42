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
uniform sampler2D input@n;
@end
layout( location = 0 ) in vec2 vUV;
layout( location = 0 ) out vec4 outColor;

@insertpiece( quad_shader )

void main()
{
	outColor = shade( vUV );
}
