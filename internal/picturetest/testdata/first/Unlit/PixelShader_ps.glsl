@insertpiece( kiln_mesh_pixel_decl )
@property( hlms_shadowcaster )
@insertpiece( kiln_caster_main )
@else
@insertpiece( kiln_maps )
@insertpiece( kiln_base_color )
@property( alpha_test )
@insertpiece( kiln_alpha_test )
@end
@insertpiece( kiln_skip_tone_map )
@property( hlms_debug_view )
@insertpiece( kiln_unit )
@insertpiece( kiln_debug_view )
@end
struct Pixel
{
	vec4 baseColor;
};
@insertpiece( custom_ps_uniformDeclaration )
@insertpiece( custom_ps_functions )

void main()
{
	@insertpiece( custom_ps_preExecution )
	Pixel pixel = Pixel( baseColor() );
	@insertpiece( custom_ps_posMaterialLoad )
@property( alpha_test )
	alphaTest( pixel.baseColor.a );
@end
	@insertpiece( custom_ps_preLights )
@property( ubershader )
	pixel.baseColor.rgb = mix( pixel.baseColor.rgb, pass.fallbackTint.rgb, pass.fallbackTint.a );
@end
	outColor = vec4( skipToneMap( pixel.baseColor.rgb ), 1.0 );
@property( hlms_alphablend )
	outColor.a = clamp( pixel.baseColor.a, 0.0, 1.0 );
@end
	@insertpiece( custom_ps_posExecution )
@property( hlms_debug_view )
	outColor.rgb = debugView( unit( gl_FrontFacing ? vNormal : -vNormal ), pixel.baseColor.rgb, 1.0, 0.0, 1.0, vec3( 0.0 ) );
@end
}
@end
