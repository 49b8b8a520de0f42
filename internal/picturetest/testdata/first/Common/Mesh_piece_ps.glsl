The parts of a mesh's pixel stage that Pbs and Unlit share.

@piece( kiln_mesh_pixel_decl )
@insertpiece( kiln_pass_decl )
@insertpiece( hlms_material_decl )
@insertpiece( hlms_listener_decl )
#define VARYING in
@insertpiece( kiln_varyings )
@property( !hlms_shadowcaster )
layout( location = 0 ) out vec4 outColor;
@end
@end

@piece( kiln_base_color )
vec4 baseColor()
{
	vec4 color = material.baseColor;
@property( base_color_map )
	color *= SAMPLE( baseColorMap );
@end
@property( hlms_vertex_extra )
	color *= vColor;
@end
	return color;
}
@end

The alpha test. With MSAA it covers the share of a pixel's samples that lies inside
the edge. With one sample, and for an alpha of 0 or 1, it is the plain comparison.

@piece( kiln_alpha_test )
void alphaTest( float alpha )
{
	float cutoff = material.alphaCutoff.x;
	float width = max( min( fwidth( alpha ), 2.0 * min( cutoff, 1.0 - cutoff ) ), 1e-7 );
	float coverage = clamp( ( alpha - cutoff + 2e-7 ) / width + 0.5, 0.0, 1.0 );
	int covered = int( coverage * float( pass.samples ) + 0.5 );
	if( covered == 0 )
		discard;
	gl_SampleMask[0] = int( 0xffffffffu >> uint( 32 - covered ) );
}
@end

All that follows the declarations in a shadow caster.

@piece( kiln_caster_main )
@property( alpha_test )
@insertpiece( kiln_maps )
@insertpiece( kiln_base_color )
@end
void main()
{
@property( alpha_test )
	if( baseColor().a < material.alphaCutoff.x )
		discard;
@end
}
@end
