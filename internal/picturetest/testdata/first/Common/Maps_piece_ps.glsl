SAMPLE( name ) reads one of a material's maps, through the UV transform in the
uniforms nameU and nameV. The first ends in the number of the UV set.

Maps are read one level finer than the default. A bilinear fetch spans two texels,
so the default blurs over two to four pixels, and dark print on white fades.

Drivers may compile sampler state into a shader, so an ubershader has one fixed
sampler (repeating, bilinear, nearest level) and imitates the map's own from two
more uniforms:

	nameSize  xy: the map's size in texels, or 0 if it is absent
	          zw: 0, or a texel's size in an atlas of the map's levels (internal/material)
	nameMode  xy: the gpu.Wrap of each axis
	          z:  the last level to use
	          w:  bits for the filters that are nearest: 1 mag, 2 min, 4 mip

@piece( kiln_maps )
const float LEVEL_BIAS = -1.0;

vec2 mapUV( vec4 u, vec4 v )
{
@property( hlms_vertex_extra )
	vec2 uv = u.w < 1.5 ? ( u.w < 0.5 ? vUV : vUV12.xy ) : ( u.w < 2.5 ? vUV12.zw : vUV3 );
@else
	vec2 uv = vUV;
@end
	return vec2( dot( u.xy, uv ) + u.z, dot( v.xy, uv ) + v.z );
}
@property( ubershader )
vec4 sampleLevel( sampler2D map, vec2 uv, vec4 size, bvec2 bounded, bool nearest, float level )
{
	ivec2 full = ivec2( size.xy );
	int n = int( level );
	vec2 texels = vec2( max( full >> n, 1 ) );
	vec2 at = uv * texels;
	at = nearest ? floor( at ) + 0.5 : at;
	at = mix( at, clamp( at, vec2( 0.5 ), texels - 0.5 ), bounded );
	ivec2 origin = n > 0 ? ivec2( full.x + 3, full.y - ( 2 * full.y >> n ) + 3 * n - 2 ) : ivec2( 1 );
	bool atlas = size.z > 0.0;
	return textureLod( map, atlas ? ( at + vec2( origin ) ) * size.zw : at / texels, atlas ? 0.0 : level );
}

vec4 sampleAny( sampler2D map, vec2 uv, vec4 size, vec4 mode )
{
	float level = max( textureQueryLod( map, size.z > 0.0 ? uv * size.xy * size.zw : uv ).y + LEVEL_BIAS, 0.0 );
	vec4 texel = vec4( 1.0 );
	if( size.x > 0.0 )
	{
		int filters = int( mode.w );
		bool nearest = ( filters & ( level > 0.0 ? 2 : 1 ) ) != 0;
		level = min( ( filters & 4 ) != 0 ? floor( level + 0.5 ) : level, mode.z );

		bvec2 bounded = greaterThan( mode.xy, vec2( 0.5 ) );
		vec2 mirrored = 1.0 - abs( mod( uv, 2.0 ) - 1.0 );
		uv = mix( fract( uv ), mix( uv, mirrored, greaterThan( mode.xy, vec2( 1.5 ) ) ), bounded );

		// One or two levels. Software rasterisers skip the rest of a loop, but never a branch.
		float next = floor( level ), weight = 1.0;
		do
		{
			texel = mix( texel, sampleLevel( map, uv, size, bounded, nearest, next ), weight );
			weight = level - next;
		} while( next++ < level );
	}
	return texel;
}
#define SAMPLE( map ) sampleAny( map, mapUV( material.map##U, material.map##V ), material.map##Size, material.map##Mode )
@else
#define SAMPLE( map ) texture( map, mapUV( material.map##U, material.map##V ), LEVEL_BIAS )
@end
@end
