What a script's quads and jobs know of their camera and their frame. The uniforms
are those of internal/compose's engineUniforms.

@piece( kiln_script_functions )
#define kilnStep material.kilnFrame.x

// From 1 at the near plane to 0 at the far one.
float kilnNearness( float depth ) { return material.kilnFrame.z != 0.0 ? depth : 1.0 - depth; }

bool kilnIsEmpty( float depth ) { return kilnNearness( depth ) <= 0.0; }

vec3 kilnViewPosition( vec2 uv, float depth )
{
	float nearness = kilnNearness( depth ), nearest = material.kilnLens.z, farthest = material.kilnLens.w;
	vec2 across = material.kilnLens.xy * vec2( 2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y );
	if( material.kilnFrame.y != 0.0 )
		return vec3( across, -mix( farthest, nearest, nearness ) );
	return vec3( across, -1.0 ) * ( nearest / ( nearness + ( 1.0 - nearness ) * nearest / farthest ) );
}

vec3 kilnWorldVector( vec3 inView )
{
	return mat3( material.kilnRight.xyz, material.kilnUp.xyz, material.kilnBack.xyz ) * inView;
}

vec3 kilnWorldPosition( vec2 uv, float depth )
{
	return material.kilnEye.xyz + kilnWorldVector( kilnViewPosition( uv, depth ) );
}
@end
