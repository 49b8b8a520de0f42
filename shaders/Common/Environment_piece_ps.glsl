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

vec3 environmentIrradiance( vec3 n )
{
	vec3 sum = pass.irradiance[0].rgb +
	           pass.irradiance[1].rgb * n.x + pass.irradiance[2].rgb * n.y + pass.irradiance[3].rgb * n.z +
	           pass.irradiance[4].rgb * ( n.x * n.y ) + pass.irradiance[5].rgb * ( n.y * n.z ) +
	           pass.irradiance[6].rgb * ( n.z * n.x ) + pass.irradiance[7].rgb * ( n.x * n.x - n.z * n.z ) +
	           pass.irradiance[8].rgb * ( 3.0 * n.y * n.y - 1.0 );
	return max( sum, 0.0 );
}
@end
