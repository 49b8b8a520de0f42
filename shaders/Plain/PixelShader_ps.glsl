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
	vec3 lit = outColor.rgb * ( 0.3 + 0.5 * abs( dot( unit( vNormal ), pass.forward.xyz ) ) );
@property( plain_emissive )
	// The fourth number marks a material that ignores light.
	lit = material.emissive.w > 0.0 ? skipToneMap( outColor.rgb ) : lit + material.emissive.rgb;
@end
	// Yellow, where a general shader is magenta.
	outColor.rgb = mix( lit, pass.fallbackTint.rbg, pass.fallbackTint.a );
@property( !hlms_alphablend )
	outColor.a = 1.0;
@end
@end
}
