Environments are latitude-longitude maps, with +Y in the top row and +X in the middle.

@piece( kiln_lat_long )
vec2 latLong( vec3 d )
{
	// The tiny term keeps atan defined at the poles.
	return vec2( 0.5 + pass.environmentTurns + atan( d.z, d.x + 1e-20 ) / ( 2.0 * PI ), acos( clamp( d.y, -1.0, 1.0 ) ) / PI );
}
@end

What internal/ibl prepared. Both functions return 1 in an environment that is 1 everywhere.

@piece( kiln_environment )
uniform sampler2D environmentMap;
@insertpiece( kiln_lat_long )
@insertpiece( kiln_unseen )
#ifndef KILN_KEY_SHADOW
#define kilnKeyShadow( radiance, direction, roughness ) radiance
#endif
vec3 environmentRadiance( vec3 direction, float roughness )
{
	float level = kilnUnseen ? 0.0 : pass.environmentLastLevel * roughness * ( 1.5 - 0.5 * roughness );
	return kilnKeyShadow( textureLod( environmentMap, latLong( direction ), level ).rgb, direction, roughness );
}

// Divided by pi. The lobe of roughness 1 is a cosine lobe, so the last level holds it.
vec3 environmentIrradiance( vec3 normal )
{
	return kilnKeyShadow( textureLod( environmentMap, latLong( normal ), pass.environmentLastLevel ).rgb, normal, 1.0 );
}

// Both at once.
void kilnEnvironment( vec3 direction, float roughness, vec3 normal, out vec3 radiance, out vec3 irradiance )
{
	int turn = 0;
	irradiance = vec3( 0.0 );
	do
	{
		radiance = irradiance;
		irradiance = environmentRadiance( turn == 0 ? direction : normal, turn == 0 ? roughness : 1.0 );
	} while( ++turn < kilnTimes( 2 ) );
}
@end
