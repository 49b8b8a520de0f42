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

// Where a map is read: the wrapped UV, the level, and 1 if the filter is nearest.
vec4 locate( sampler2D map, vec2 uv, vec4 size, vec4 mode )
{
	float level = max( textureQueryLod( map, uv ).y + LEVEL_BIAS, 0.0 );
	int filters = int( mode.w );
	bool nearest = ( filters & ( level > 0.0 ? 2 : 1 ) ) != 0;
	level = min( ( filters & 4 ) != 0 ? floor( level + 0.5 ) : level, mode.z );

	uv /= 1.0 - size.zw;
	vec2 folded = uv - 2.0 * roundEven( 0.5 * uv );
	uv = mix( mix( fract( uv ), uv, equal( mode.xy, vec2( 1.0 ) ) ), abs( folded ), equal( mode.xy, vec2( 2.0 ) ) );
	return vec4( uv, level, float( nearest ) );
}

// Mixes in the finer of the two levels, or if coarser is 1, the other.
void readLevel( inout vec4 texel, sampler2D map, vec4 place, vec4 size, vec4 mode, float coarser )
{
	if( size.x > 0.0 )
	{
		float finer = floor( place.z ), level = finer + coarser;
		vec2 whole = vec2( max( textureSize( map, 0 ) >> int( level ), 1 ) );
		vec2 texels = max( floor( whole * ( 1.0 - size.zw ) ), 1.0 );
		vec2 at = place.xy * texels;
		at = place.w > 0.0 ? floor( at ) + 0.5 : at;
		vec2 repeated = mix( at, at + texels, lessThan( at, vec2( 0.5 ) ) );
		at = mix( clamp( at, vec2( 0.5 ), texels - 0.5 ), repeated, equal( mode.xy, vec2( 0.0 ) ) );
		texel = mix( texel, textureLod( map, at / whole, level ), max( place.z - finer, 1.0 - coarser ) );
	}
}

// Software rasterisers skip the rest of a loop, but never a branch.
vec4 sampleAny( sampler2D map, vec2 uv, vec4 size, vec4 mode )
{
	vec4 place = locate( map, uv, size, mode ), texel = vec4( 1.0 );
	float coarser = 0.0;
	do
		readLevel( texel, map, place, size, mode, coarser );
	while( coarser++ < fract( place.z ) );
	return texel;
}
#define SAMPLE( map ) sampleAny( map, mapUV( material.map##U, material.map##V ), material.map##Size, material.map##Mode )
@end
@end
