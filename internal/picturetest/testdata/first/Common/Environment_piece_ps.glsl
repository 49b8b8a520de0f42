Environments are latitude-longitude maps, with +Y in the top row and +X in the middle.

@piece( kiln_lat_long )
vec2 latLong( vec3 d )
{
	// The tiny term keeps atan defined at the poles.
	return vec2( 0.5 + atan( d.z, d.x + 1e-20 ) / ( 2.0 * PI ), acos( clamp( d.y, -1.0, 1.0 ) ) / PI );
}
@end

What internal/ibl prepared. Both functions return 1 in an environment that is 1 everywhere.

@piece( kiln_environment )
uniform sampler2D environmentMap;
@insertpiece( kiln_lat_long )
vec3 environmentRadiance( vec3 direction, float roughness )
{
	float level = pass.environmentLastLevel * roughness * ( 1.5 - 0.5 * roughness );
	return textureLod( environmentMap, latLong( direction ), level ).rgb;
}

// Divided by pi. The lobe of roughness 1 is a cosine lobe, so the last level holds it.
vec3 environmentIrradiance( vec3 normal )
{
	return textureLod( environmentMap, latLong( normal ), pass.environmentLastLevel ).rgb;
}
@end
