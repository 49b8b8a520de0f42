An ubershader's SAMPLE. Drivers may compile a sampler and a texture's shape into a
shader, so it has one fixed sampler (repeating, bilinear, nearest level) on textures
whose sides are powers of two, and imitates a map's own from two more uniforms:

	nameSize  xy: the map's size in texels, or 0 if it is absent
	          zw: the share of the texture that is padding (mipmap.Padded)
	nameMode  xy: the gpu.Wrap of each axis
	          z:  the last level to use
	          w:  bits for the filters that are nearest: 1 mag, 2 min, 4 mip

The texture may lack its finest levels, so its size is asked for. This file must
agree with internal/material, and is added to a Common folder that lacks it.

@property( ubershader )
@undefpiece( kiln_maps )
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

float mapLevel( sampler2D map, vec2 uv )
{
	return max( textureQueryLod( map, uv ).y + LEVEL_BIAS, 0.0 );
}

// Mixes in the finer of a map's two levels, or if coarser is 1, the other.
// It returns the weight of the coarser.
float readLevel( inout vec4 texel, sampler2D map, vec2 uv, vec4 size, vec4 mode, float level, float coarser )
{
	int filters = int( mode.w );
	bool nearest = ( filters & ( level > 0.0 ? 2 : 1 ) ) != 0;
	level = min( ( filters & 4 ) != 0 ? floor( level + 0.5 ) : level, mode.z );
	float finer = floor( level ), weight = level - finer;
	if( size.x > 0.0 )
	{
		vec2 used = 1.0 - size.zw;
		vec2 whole = vec2( max( textureSize( map, 0 ) >> int( finer + coarser ), 1 ) );
		vec2 texels = max( floor( whole * used ), 1.0 );
		bvec2 repeats = equal( mode.xy, vec2( 0.0 ) );
		uv /= used;
		uv = mix( uv, abs( uv - 2.0 * roundEven( 0.5 * uv ) ), equal( mode.xy, vec2( 2.0 ) ) );

		vec2 at = mix( uv, uv - floor( uv ), repeats ) * texels;
		at = nearest ? floor( at ) + 0.5 : at;
		at = mix( clamp( at, vec2( 0.5 ), texels - 0.5 ), mix( at, at + texels, lessThan( at, vec2( 0.5 ) ) ), repeats );
		texel = mix( texel, textureLod( map, at / whole, finer + coarser ), max( weight, 1.0 - coarser ) );
	}
	return weight;
}

// Software rasterisers skip the rest of a loop, but never a branch.
vec4 sampleAny( sampler2D map, vec2 uv, vec4 size, vec4 mode )
{
	vec4 texel = vec4( 1.0 );
	float level = mapLevel( map, uv ), coarser = 0.0, weight;
	do
		weight = readLevel( texel, map, uv, size, mode, level, coarser );
	while( coarser++ < weight );
	return texel;
}
#define MAP_UV( map ) mapUV( material.map##U, material.map##V )
#define SAMPLE( map ) sampleAny( map, MAP_UV( map ), material.map##Size, material.map##Mode )
@end
@end
