// The last rung: one colour, lit from the camera so that no scene leaves it dark.
@insertpiece( kiln_mesh_pixel_decl )
@insertpiece( kiln_unit )
@insertpiece( kiln_skip_tone_map )
void main()
{
@property( !hlms_shadowcaster )
	outColor = material.baseColor;
@property( hlms_vertex_extra )
	outColor *= vColor;
@end
	vec3 lit = outColor.rgb * ( 0.3 + 0.5 * abs( dot( unit( vNormal ), pass.forward.xyz ) ) ) / pass.exposure;
@property( plain_emissive )
	// The fourth number marks a material that ignores light: 1 if it skips the curve, and 2 if not.
	lit = material.emissive.w > 1.0 ? outColor.rgb * pass.preExposure : lit + material.emissive.rgb * pass.preExposure;
	lit = material.emissive.w == 1.0 ? skipToneMap( outColor.rgb ) : min( lit, 65000.0 );
@end
	// Yellow, where a general shader is magenta.
	outColor.rgb = mix( lit, pass.fallbackTint.rbg, pass.fallbackTint.a );
@property( !hlms_alphablend )
	outColor.a = 1.0;
@end
@end
}
