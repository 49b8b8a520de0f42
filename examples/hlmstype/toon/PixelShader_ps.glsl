@insertpiece( kiln_mesh_pixel_decl )

void main()
{
	vec3 normal = normalize( vNormal );
	float light = 0.5 + 0.5 * dot( normal, normalize( vec3( -0.3, 0.8, 0.5 ) ) );
	float bands = material.bands.x;
	outColor = vec4( material.baseColor.rgb * pow( ceil( light * bands ) / bands, 3.0 ), 1.0 );
@property( toon_outline )
	if( abs( dot( normal, pass.forward.xyz ) ) < 0.3 )
		outColor.rgb = vec3( 0.0 );
@end
}
