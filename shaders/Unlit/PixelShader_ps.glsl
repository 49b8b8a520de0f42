@insertpiece( kiln_mesh_pixel_decl )
@property( hlms_shadowcaster && !custom_ps_caster )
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
@property( hlms_alphablend )
	// Right over black, for where the blend comes before the curve. In the veils' layer it changes nothing.
	float kilnShare = pixel.baseColor.a > 1e-3 ? min( pixel.baseColor.a, 1.0 ) : 1.0;
	outColor = vec4( skipToneMap( pixel.baseColor.rgb * kilnShare ) / kilnShare, clamp( pixel.baseColor.a, 0.0, 1.0 ) );
@else
	outColor = vec4( skipToneMap( pixel.baseColor.rgb ), 1.0 );
@end
@property( scene_linear )
	vec3 glow = min( pixel.baseColor.rgb * pass.preExposure, 65000.0 );
@property( ubershader )
	outColor.rgb = material.sceneLinear.x > 0.0 ? glow : outColor.rgb;
@else
	outColor.rgb = glow;
@end
@end
	@insertpiece( custom_ps_posExecution )
@insertpiece( kiln_caster_end )
@property( hlms_debug_view )
	outColor = kilnDebugView( unit( gl_FrontFacing ? vNormal : -vNormal ), pixel.baseColor, 1.0, 0.0, 1.0, vec3( 0.0 ) );
@end
}
@end
