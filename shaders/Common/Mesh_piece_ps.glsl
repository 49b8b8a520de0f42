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
