KHR_lights_punctual. One formula serves all three kinds, without a branch.

The picture is cut into clusters, and kilnLightMap has a linked list of the lights that
reach each. No list is empty, and lights with shadows come first. Positions are relative
to pass.origin. On llvmpipe a fetch costs as much as five uniforms, so both are few.

	a link     the light's position, or the direction to it; and the bits of KilnLink
	a light    its colour times its intensity, and 1 / range^2;
	           the cone, whose falloff is dot( cone, vec4( toLight, 1 ) )
	a shadow   the depths at which its cascades end, and its first map, negated for a cube
	a map      four columns of the matrix to atlas coordinates and depth; its corner
	           and side in the atlas, less the filter's reach, and a texel's size at distance 1

Texel 0 links to a black light, since lavapipe 22.3 goes on adding up for a pixel whose
list has ended. Then come 17 shadows, of which the last is none, and the lights.

With hlms_shadows, call kilnFindShadows once, with the mesh's own normal. Then:

	int link = kilnFirstLink();
	do { vec3 L, illuminance = kilnNextLight( link, vRelative, L ); } while( link != 0 );

findShadows and incomingLight take positions in the world. The latter reads pass.lights,
which has the pass.lightCount lights that matter most. Each is its position and 1, or the
direction to it and 0, and then the same two vectors.

@piece( kiln_light_lists )
@insertpiece( kiln_unseen )
@property( hlms_light_map )
uniform sampler2D kilnLightMap;
#ifdef KILN_HELPER // llvmpipe's texelFetch finds a level for each pixel. Lavapipe's samplers do too.
vec2 kilnLightStep = vec2( 1.0 / 1024.0, 1.0 / float( textureSize( kilnLightMap, 0 ).y ) );
#define kilnLightTexel( i ) textureLod( kilnLightMap, ( vec2( ( i ) & 1023, ( i ) >> 10 ) + 0.5 ) * kilnLightStep, 0.0 )
#else
#define kilnLightTexel( i ) texelFetch( kilnLightMap, ivec2( ( i ) & 1023, ( i ) >> 10 ), 0 )
#endif
@else
#define kilnLightTexel( i ) vec4( 0.0 )
@end

struct KilnLink
{
	vec4 place;
	int light, next;
	bool shadowed;
};

KilnLink kilnLink( int at )
{
	vec4 texel = kilnLightTexel( at );
	int bits = floatBitsToInt( texel.w );
	return KilnLink( vec4( texel.xyz, bits >> 30 & 1 ), bits & 0xfff, bits >> 12 & 0x1ffff, bits < 0 );
}

int kilnFirstLink()
{
	vec2 tile = floor( gl_FragCoord.xy * pass.clusters.x );
	float slice = min( log2( gl_FragCoord.w ) * pass.clusterDepth.x + pass.clusterDepth.y, pass.clusters.z - 1.0 );
	return kilnUnseen ? 0 : int( tile.y * pass.clusters.y + tile.x * pass.clusters.z + pass.clusters.w ) + max( int( slice ), 0 );
}
@end

@piece( kiln_shadows )
uniform sampler2DShadow shadowMap;

// A byte for each shadow: how much of its light is hidden.
uvec4 kilnHidden = uvec4( 0u );
vec3 kilnKeyDirection = vec3( 0.0 );

uvec4 kilnByteOf( int shadow )
{
	return uvec4( equal( ivec4( shadow >> 2 ), ivec4( 0, 1, 2, 3 ) ) ) * ( 1u << uint( 8 * ( shadow & 3 ) ) );
}

float kilnUnshadowed( int shadow )
{
	uvec4 bytes = kilnHidden & ( kilnByteOf( shadow ) * 255u );
	return 1.0 - float( int( ( bytes.x | bytes.y | bytes.z | bytes.w ) >> uint( 8 * ( shadow & 3 ) ) ) ) / 255.0;
}

float kilnSampleShadow( vec4 shadow, vec4 place, vec3 position, vec3 normal, float depth )
{
	vec3 offset = place.xyz - position * place.w, away = abs( offset );
	vec3 faces = vec3( 0.0, 2.0, 4.0 ) + step( 0.0, offset );
	float face = away.x > max( away.y, away.z ) ? faces.x : away.y > away.z ? faces.y : faces.z;
	int map = int( abs( shadow.w ) + 5.0 * ( shadow.w < 0.0 ? face : dot( step( shadow.xyz, vec3( depth ) ), vec3( 1.0 ) ) ) );
	mat4 toAtlas = mat4( kilnLightTexel( map ), kilnLightTexel( map + 1 ), kilnLightTexel( map + 2 ), kilnLightTexel( map + 3 ) );
	vec4 area = kilnLightTexel( map + 4 );

	// The filter reaches 1.5 texels each way, so a sloping surface needs that much room.
	float room = length( cross( normal, offset ) ) * ( dot( normal, offset ) < 0.0 ? -2.2 : 2.2 );
	position += ( normal * room + offset ) * area.w;
	vec4 clip = toAtlas * vec4( position, 1.0 );
	vec3 at = clip.xyz * ( 1.0 / max( clip.w, 1e-20 ) );
	at = vec3( clamp( at.xy, area.xy, area.xy + area.z ), min( at.z, 1.0 ) );

	vec2 corner = vec2( pass.shadowFilter.x );
	float lit = 0.0;
	int tap = 0;
	do
	{
		lit += textureLod( shadowMap, at + vec3( corner, 0.0 ), 0.0 );
		corner = vec2( -corner.y, corner.x );
	} while( ++tap < kilnTimes( 4 ) );
	return 0.25 * lit;
}

// Apart from the loop that shades, since a software rasteriser would sample for every light.
void kilnFindShadows( vec3 position, vec3 normal )
{
	float depth = dot( pass.shadowDepth, vec4( position, 1.0 ) );
	float strength = 255.0 * clamp( 10.0 - depth * pass.shadowFilter.y, 0.0, 1.0 );
	KilnLink link = kilnLink( kilnFirstLink() );
	kilnKeyDirection = link.place.xyz;
	do
	{
		int shadow = link.shadowed ? link.light : 16;
		float lit = kilnSampleShadow( kilnLightTexel( 1 + shadow ), link.place, position, normal, depth );
		kilnHidden |= kilnByteOf( shadow ) * uint( int( ( 1.0 - lit ) * strength + 0.5 ) );
		link = kilnLink( link.next );
	} while( link.shadowed );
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
	float cosine = clamp( dot( direction, kilnKeyDirection ), 0.0, 1.0 ), alpha = roughness * roughness;
	float width = min( alpha * alpha + pass.shadowFilter.z, 1.0 ), spread = mix( 0.5 - 0.5 * cosine, 1.0, width );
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

vec3 kilnNextLight( inout int at, vec3 position, out vec3 toLight )
{
	KilnLink link = kilnLink( at );
	at = link.next;
	int light = 18 + 2 * link.light;
	return kilnIlluminance( link.place, kilnLightTexel( light ), kilnLightTexel( light + 1 ), position, toLight ) * kilnUnshadowed( link.light );
}

vec3 incomingLight( int i, vec3 position, out vec3 toLight )
{
	return kilnIlluminance( pass.lights[3 * i], pass.lights[3 * i + 1], pass.lights[3 * i + 2], position - pass.origin.xyz, toLight ) *
	       kilnUnshadowed( i );
}
@end
