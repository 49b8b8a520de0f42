@insertpiece( kiln_mesh_pixel_decl )

void main()
{
	outColor = vec4( mix( vec3( 0.05, 0.35, 0.02 ), vec3( 0.7, 0.35, 0.04 ), vDryness ) * ( 0.15 + vUV.y ), 1.0 );
}
