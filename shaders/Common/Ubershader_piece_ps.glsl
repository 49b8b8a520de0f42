An ubershader's SAMPLE. Drivers may compile a sampler and a texture's shape into a
shader, so it has one fixed sampler (repeating, bilinear, nearest level) on textures
whose sides are powers of two, and imitates a map's own from two more uniforms:

	nameSize  xy: the map's size in texels, or 0 if it is absent
	          zw: the share of the texture that is padding (mipmap.Padded)
	nameMode  xy: the gpu.Wrap of each axis
	          z:  the last level to use
	          w:  bits for the filters that are nearest: 1 mag, 2 min, 4 mip;
	              or else 8 times the anisotropy

The texture may lack its finest levels, so its size is asked for. This file must
agree with internal/material, and is added to a Common folder that lacks it.

@property( ubershader )
@undefpiece( kiln_maps )
@piece( kiln_maps )
@insertpiece( kiln_unseen )
vec2 mapUV( vec4 u, vec4 v )
{
@property( hlms_vertex_extra )
	vec2 uv = u.w < 1.5 ? ( u.w < 0.5 ? vUV : vUV12.xy ) : ( u.w < 2.5 ? vUV12.zw : vUV3 );
@else
	vec2 uv = vUV;
@end
	uv = kilnUnseen ? vec2( 0.0 ) : uv; // one texel of one level
	return vec2( dot( u.xy, uv ) + u.z, dot( v.xy, uv ) + v.z );
}

// Returns the line to take taps along, and the level. It raises taps to what the map needs.
vec3 mapFootprint( sampler2D map, vec2 uv, vec4 mode, inout float taps )
{
	vec2 whole = vec2( textureSize( map, 0 ) ), dx = dFdx( uv ), dy = dFdy( uv );
	float across = dot( dx * whole, dx * whole ), down = dot( dy * whole, dy * whole );
	float ratio = max( min( sqrt( max( across, down ) / max( min( across, down ), 1.0 ) ), mode.w * 0.125 ), 1.0 );
	taps = max( taps, ceil( ratio - 0.1 ) );
	return vec3( ( across > down ? dx : dy ) * ( 1.0 - 1.0 / ratio ), max( textureQueryLod( map, uv ).y - log2( ratio ) + LEVEL_BIAS, 0.0 ) );
}

// Mixes in one tap. The first so many turns are on the finer of a map's two levels, and
// as many again on the coarser. It returns the weight of the coarser.
float readTap( inout vec4 texel, sampler2D map, vec2 uv, vec4 size, vec4 mode, vec3 footprint, float taps, float turn )
{
	float coarser = float( turn >= taps ), tap = turn - coarser * taps, level = footprint.z;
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
		uv = ( uv + footprint.xy * ( ( tap - 0.5 * ( taps - 1.0 ) ) / max( taps - 1.0, 1.0 ) ) ) / used;
		uv = mix( uv, abs( uv - 2.0 * roundEven( 0.5 * uv ) ), equal( mode.xy, vec2( 2.0 ) ) );

		vec2 at = mix( uv, uv - floor( uv ), repeats ) * texels;
		at = nearest ? floor( at ) + 0.5 : at;
		at = mix( clamp( at, vec2( 0.5 ), texels - 0.5 ), mix( at, at + texels, lessThan( at, vec2( 0.5 ) ) ), repeats );
		float share = max( weight, 1.0 - coarser );
		texel = mix( texel, textureLod( map, at / whole, finer + coarser ), share / mix( taps, tap + 1.0, share ) );
	}
	return weight;
}

// Software rasterisers skip the rest of a loop, but never a branch.
vec4 sampleAny( sampler2D map, vec2 uv, vec4 size, vec4 mode )
{
	vec4 texel = vec4( 1.0 );
	float taps = 1.0, turn = 0.0, weight;
	vec3 footprint = mapFootprint( map, uv, mode, taps );
	do
		weight = readTap( texel, map, uv, size, mode, footprint, taps, turn );
	while( ++turn < taps + taps * ceil( weight ) );
	return texel;
}
#define MAP_UV( map ) mapUV( material.map##U, material.map##V )
#define SAMPLE( map ) sampleAny( map, MAP_UV( map ), material.map##Size, material.map##Mode )
@end
@end
