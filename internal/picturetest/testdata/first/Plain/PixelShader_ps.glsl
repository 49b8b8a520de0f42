// The last rung: one colour, lit from the camera so that no scene leaves it dark.
@insertpiece( kiln_mesh_pixel_decl )
@insertpiece( kiln_unit )
void main()
{
@property( !hlms_shadowcaster )
	outColor = material.baseColor;
@property( hlms_vertex_extra )
	outColor *= vColor;
@end
	outColor.rgb *= 0.3 + 0.5 * abs( dot( unit( vNormal ), pass.forward.xyz ) );
	outColor.rgb = mix( outColor.rgb, pass.fallbackTint.rgb, pass.fallbackTint.a );
@property( !hlms_alphablend )
	outColor.a = 1.0;
@end
@end
}
