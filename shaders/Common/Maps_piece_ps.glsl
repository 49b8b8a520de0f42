SAMPLE( name ) reads one of a material's maps, through the UV transform in the
uniforms nameU and nameV. The first ends in the number of the UV set.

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
#define SAMPLE( map ) texture( map, mapUV( material.map##U, material.map##V ), LEVEL_BIAS )
@end
