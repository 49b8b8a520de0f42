KHR_lights_punctual. One formula serves all three kinds, without a branch.

A light is three vectors of pass.lights:

	0  its position and 1, or for a directional light the direction to it and 0
	1  its colour times its intensity, and 1 / range^2
	2  the cone, whose falloff is dot( cone, vec4( toLight, 1 ) )

Those with shadows come first. Light 0 has the shadow maps up to pass.lastCascade,
and the others one each. A shadow map is six vectors of pass.shadowMaps:

	0-3  the matrix from the world to atlas coordinates and depth
	4    its corners in the atlas, less the filter's reach
	5    a texel's size, which is x + y * distance in the world and z in the atlas

With hlms_shadows, call findShadows once, with the mesh's own normal. Then
incomingLight gives the illuminance of light i on a surface that faces it.

@piece( kiln_lights )
@property( hlms_shadows )
uniform sampler2DShadow shadowMap;

// For each light that can have a shadow, and then for all the rest.
float unshadowed[6] = float[]( 1.0, 1.0, 1.0, 1.0, 1.0, 1.0 );

float sampleShadow( int map, vec4 light, vec3 position, vec3 normal )
{
	int first = 6 * map;
	mat4 fromWorld = mat4( pass.shadowMaps[first], pass.shadowMaps[first + 1], pass.shadowMaps[first + 2], pass.shadowMaps[first + 3] );
	vec4 area = pass.shadowMaps[first + 4], texel = pass.shadowMaps[first + 5];

	// The filter reaches 1.5 texels each way, so a sloping surface needs that much room.
	vec3 offset = light.xyz - position * light.w, toLight = unit( offset );
	float sine = length( cross( normal, toLight ) );
	position += ( normal * ( 2.2 * sine ) + toLight ) * ( texel.x + texel.y * length( offset ) );
	vec4 clip = fromWorld * vec4( position, 1.0 );
	vec3 at = clip.xyz / max( clip.w, 1e-20 );
	at = vec3( clamp( at.xy, area.xy, area.zw ), min( at.z, 1.0 ) );

	vec3 d = vec3( 0.5, -0.5, 0.0 ) * texel.z;
	return 0.25 * ( textureLod( shadowMap, at + d.xxz, 0.0 ) + textureLod( shadowMap, at + d.xyz, 0.0 ) +
	                textureLod( shadowMap, at + d.yxz, 0.0 ) + textureLod( shadowMap, at + d.yyz, 0.0 ) );
}

void findShadows( vec3 position, vec3 normal )
{
	float depth = dot( pass.forward, vec4( position, 1.0 ) );
	int i = 0, map = min( int( depth > pass.cascadeEnds.x ) + int( depth > pass.cascadeEnds.y ), pass.lastCascade );
	do
	{
		float lit = sampleShadow( map, pass.lights[3 * i], position, normal );
		unshadowed[i] = i < pass.shadowedLights ? lit : 1.0;
		map = pass.lastCascade + ++i;
	} while( i < pass.shadowedLights );
}
@end
vec3 incomingLight( int i, vec3 position, out vec3 toLight )
{
	vec4 place = pass.lights[3 * i], color = pass.lights[3 * i + 1], cone = pass.lights[3 * i + 2];
	vec3 offset = place.xyz - position * place.w;
	float squared = max( dot( offset, offset ), 1e-12 );
	toLight = offset * inversesqrt( squared );
	float reach = squared * color.w;
	float spot = clamp( dot( cone.xyz, toLight ) + cone.w, 0.0, 1.0 );
	float falloff = max( 1.0 - reach * reach, 0.0 ) * spot * spot / squared;
@property( hlms_shadows )
	falloff *= unshadowed[min( i, 5 )];
@end
	return color.rgb * falloff;
}
@end
