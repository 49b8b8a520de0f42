KHR_lights_punctual. One formula serves all three kinds, without a branch.

The view is cut into clusters, and kilnLightMap has a linked list of the lights that
reach each. The clusters' first links start at texel 1. No list is empty, and lights
with shadows come first. Texel 0 links to a black light, since lavapipe 22.3 goes on
adding up for a pixel whose list has ended. Positions are relative to pass.origin.

A link is one texel: the light's, its shadow's number or 16, the shadow's texel or 0,
and the next link's or 0. A light is three, here as in pass.lights:

	0  its position and 1, or for a directional light the direction to it and 0
	1  its colour times its intensity, and 1 / range^2
	2  the cone, whose falloff is dot( cone, vec4( toLight, 1 ) )

A shadow is one texel, with the depths at which its cascades end, and 1 for a cube.
Six follow for each cascade or face:

	0-3  the matrix to atlas coordinates and depth
	4    its corners in the atlas, less the filter's reach
	5    a texel's size, which is x + y * distance in the world and z in the atlas

With hlms_shadows, call kilnFindShadows once, with the mesh's own normal. Then:

	int link = kilnFirstLink( vRelative );
	do { vec3 L, illuminance = kilnNextLight( link, vRelative, L ); } while( link != 0 );

findShadows and incomingLight take positions in the world. The latter reads
pass.lights, which has only the pass.lightCount lights that matter most.

@piece( kiln_light_lists )
@property( hlms_light_map )
uniform sampler2D kilnLightMap;
#define kilnLightTexel( i ) texelFetch( kilnLightMap, ivec2( ( i ) & 255, ( i ) >> 8 ), 0 )
@else
#define kilnLightTexel( i ) vec4( 0.0 )
@end

int kilnFirstLink( vec3 position )
{
	vec4 clip = pass.relativeViewProjection * vec4( position, 1.0 );
	vec2 across = clip.xy * ( 0.5 / clip.w ) + 0.5;
	float deep = log2( max( dot( pass.clusterDepth, vec4( position, 1.0 ) ), 1.0 ) ) * pass.clusters.w;
	ivec3 counts = ivec3( pass.clusters.xyz );
	ivec3 cluster = max( min( ivec3( vec3( across, deep ) * pass.clusters.xyz ), counts - 1 ), 0 );
	return 1 + ( cluster.z * counts.y + cluster.y ) * counts.x + cluster.x;
}
@end

@piece( kiln_shadows )
uniform sampler2DShadow shadowMap;

// A byte for each shadow: how much of its light is hidden.
uvec4 kilnHidden = uvec4( 0u );

uvec4 kilnByteOf( int shadow )
{
	return uvec4( equal( ivec4( shadow >> 2 ), ivec4( 0, 1, 2, 3 ) ) ) * ( 1u << uint( 8 * ( shadow & 3 ) ) );
}

float kilnUnshadowed( int shadow )
{
	uvec4 bytes = kilnHidden & ( kilnByteOf( shadow ) * 255u );
	return 1.0 - float( ( bytes.x | bytes.y | bytes.z | bytes.w ) >> uint( 8 * ( shadow & 3 ) ) ) / 255.0;
}

float kilnSampleShadow( int first, vec4 light, vec3 position, vec3 normal, float depth )
{
	vec4 kind = kilnLightTexel( first );
	vec3 offset = light.xyz - position * light.w, toLight = unit( offset ), far = abs( offset );
	vec3 faces = vec3( 0.0, 2.0, 4.0 ) + step( 0.0, offset );
	float face = far.x > max( far.y, far.z ) ? faces.x : far.y > far.z ? faces.y : faces.z;
	int map = first + 1 + 6 * int( face * kind.w + dot( step( kind.xyz, vec3( depth ) ), vec3( 1.0 ) ) );
	mat4 toAtlas = mat4( kilnLightTexel( map ), kilnLightTexel( map + 1 ), kilnLightTexel( map + 2 ), kilnLightTexel( map + 3 ) );
	vec4 area = kilnLightTexel( map + 4 ), texel = kilnLightTexel( map + 5 );

	// The filter reaches 1.5 texels each way, so a sloping surface needs that much room.
	float room = length( cross( normal, toLight ) ) * ( dot( normal, toLight ) < 0.0 ? -2.2 : 2.2 );
	position += ( normal * room + toLight ) * ( texel.x + texel.y * length( offset ) );
	vec4 clip = toAtlas * vec4( position, 1.0 );
	vec3 at = clip.xyz / max( clip.w, 1e-20 );
	at = vec3( clamp( at.xy, area.xy, area.zw ), min( at.z, 1.0 ) );

	vec3 d = vec3( 0.5, -0.5, 0.0 ) * texel.z;
	return 0.25 * ( textureLod( shadowMap, at + d.xxz, 0.0 ) + textureLod( shadowMap, at + d.xyz, 0.0 ) +
	                textureLod( shadowMap, at + d.yxz, 0.0 ) + textureLod( shadowMap, at + d.yyz, 0.0 ) );
}

// Apart from the loop that shades, since a software rasteriser would sample for every light.
void kilnFindShadows( vec3 position, vec3 normal )
{
	float depth = dot( pass.shadowDepth, vec4( position, 1.0 ) );
	float strength = 255.0 * clamp( pass.shadowFade.x + pass.shadowFade.y * depth, 0.0, 1.0 );
	int first = kilnFirstLink( position );
	vec4 link = kilnLightTexel( first );
	ivec4 at;
	do
	{
		at = ivec4( link );
		float lit = kilnSampleShadow( at.z, kilnLightTexel( at.x ), position, normal, depth );
		kilnHidden |= kilnByteOf( at.y ) * uint( ( 1.0 - lit ) * strength + 0.5 );
		link = kilnLightTexel( at.w );
	} while( at.w != 0 && link.z != 0.0 );
}

void findShadows( vec3 position, vec3 normal )
{
	kilnFindShadows( position - pass.origin.xyz, normal );
}
@end

An environment's key light has shadow 0. In it, the key's share is taken out of what the
environment gives, so all else is as bright as without shadows. The lobe is exact at
roughness 1 and generous below, so that no highlight is left.

@piece( kiln_key_shadow )
#undef kilnKeyShadow
#define KILN_KEY_SHADOW
vec3 kilnKeyShadow( vec3 radiance, vec3 direction, float roughness )
{
	float cosine = max( dot( direction, pass.keyDirection.xyz ), 0.0 ), alpha = roughness * roughness;
	float width = min( alpha * alpha + pass.keyDirection.w, 1.0 ), spread = mix( 0.5 - 0.5 * cosine, 1.0, width );
	float lobe = cosine * width * ( 1.0 + width ) / max( 2.0 * PI * spread * spread, 1e-12 );
	vec3 rest = max( radiance - pass.keyLight.rgb * lobe, min( radiance, pass.keyLight.a ) );
	return mix( rest, radiance, kilnUnshadowed( 0 ) );
}
@end

@piece( kiln_lights )
@insertpiece( kiln_light_lists )
@property( hlms_shadows )
@insertpiece( kiln_shadows )
@else
#define kilnUnshadowed( shadow ) 1.0
@end
@property( hlms_shadows && hlms_environment )
@insertpiece( kiln_key_shadow )
@end

vec3 kilnIlluminance( vec4 place, vec4 color, vec4 cone, vec3 position, out vec3 toLight )
{
	vec3 offset = place.xyz - position * place.w;
	float squared = max( dot( offset, offset ), 1e-12 );
	toLight = offset * inversesqrt( squared );
	float reach = squared * color.w;
	float spot = clamp( dot( cone.xyz, toLight ) + cone.w, 0.0, 1.0 );
	return color.rgb * ( max( 1.0 - reach * reach, 0.0 ) * spot * spot / squared );
}

vec3 kilnNextLight( inout int link, vec3 position, out vec3 toLight )
{
	ivec4 at = ivec4( kilnLightTexel( link ) );
	link = at.w;
	return kilnIlluminance( kilnLightTexel( at.x ), kilnLightTexel( at.x + 1 ), kilnLightTexel( at.x + 2 ), position, toLight ) *
	       kilnUnshadowed( at.y );
}

vec3 incomingLight( int i, vec3 position, out vec3 toLight )
{
	return kilnIlluminance( pass.lights[3 * i], pass.lights[3 * i + 1], pass.lights[3 * i + 2], position - pass.origin.xyz, toLight ) *
	       kilnUnshadowed( i );
}
@end
