@insertpiece( kiln_mesh_pixel_decl )
@property( hlms_shadowcaster && !custom_ps_caster )
@insertpiece( kiln_caster_main )
@else
@insertpiece( kiln_unit )
@insertpiece( kiln_maps )
@insertpiece( pbs_units )
@insertpiece( kiln_base_color )
@property( alpha_test )
@insertpiece( kiln_alpha_test )
@end
@insertpiece( kiln_lights )
@property( hlms_environment )
@insertpiece( kiln_environment )
@end
@property( hlms_debug_view || ( transmission && hlms_refraction ) )
@insertpiece( kiln_skip_tone_map )
@end
@property( hlms_debug_view )
@insertpiece( kiln_debug_view )
@end
@insertpiece( pbs_brdf )
@insertpiece( pbs_pixel_decl )
@insertpiece( pbs_shade )
@insertpiece( custom_ps_uniformDeclaration )
@insertpiece( custom_ps_functions )

void main()
{
@insertpiece( pbs_read_units )
	@insertpiece( custom_ps_preExecution )
	Pixel pixel;
	vec3 viewDir = unit( pass.relativeEye.xyz - vRelative * pass.relativeEye.w );
@insertpiece( pbs_load_normals )
	@insertpiece( custom_ps_posSampleNormal )
@insertpiece( pbs_load_core )
@insertpiece( pbs_load_extensions )
	@insertpiece( custom_ps_posMaterialLoad )
@property( alpha_test )
	alphaTest( pixel.baseColor.a );
@end
	@insertpiece( custom_ps_preLights )

	vec3 radiance = shade( pixel, meshNormal, viewDir );
	// glTF leaves points and lines that have no normals unlit.
	radiance = mix( radiance, pixel.baseColor.rgb + pixel.emissive, bvec3( meshNormal == vec3( 0.0 ) ) );
@property( ubershader )
	radiance = mix( radiance, pass.fallbackTint.rgb, pass.fallbackTint.a );
@end
	outColor = vec4( radiance, 1.0 );
@property( hlms_alphablend )
	outColor.a = clamp( pixel.baseColor.a, 0.0, 1.0 );
@end
@property( transmission && hlms_refraction && !hlms_debug_view )
	outColor.a *= kilnCoverage;
@property( hlms_alphablend )
	outColor.rgb /= kilnCoverage;
@end
@end
	@insertpiece( custom_ps_posExecution )
@insertpiece( kiln_caster_end )
	outColor.rgb = min( outColor.rgb * pass.preExposure, 65000.0 ); // the target holds half floats
@property( hlms_debug_view )
	outColor = kilnDebugView( pixel.normal, pixel.baseColor, pixel.roughness, pixel.metallic, pixel.occlusion, pixel.emissive );
@end
}
@end
