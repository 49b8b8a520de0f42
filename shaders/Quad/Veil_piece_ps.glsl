Blended Unlit items, or veils, must blend as they are shown: the light behind white is
so strong that a fifth of it is white too. So they are drawn to a layer of their own, with
no curve. One quad lays that over the scene as it would be shown, and takes the result
back through the curve. A second puts it in the scene's target, where other draws follow.

Both may cover only a part of the target, so they go by gl_FragCoord.

@property( quad_veil )
@piece( quad_shader )
@insertpiece( kiln_tone_map )
@insertpiece( kiln_skip_tone_map )
@insertpiece( quad_show )
#define FETCH( map, i ) texelFetch( map, ivec2( gl_FragCoord.xy ), ( i ) & last )

vec4 shade( vec2 uv )
{
	int last = pass.samples - 1;
@property( quad_multisampled )
	vec4 veils = vec4( 0.0 ), scene = vec4( 0.0 );
	int i = 0;
	do
	{
		mat4 four = mat4( FETCH( input1, i ), FETCH( input1, i + 1 ), FETCH( input1, i + 2 ), FETCH( input1, i + 3 ) );
		veils += four * vec4( 1.0 );
		vec4 passed = 1.0 - transpose( four )[3];

		// Away from the scene's edges, one curve serves all four samples.
		vec4 a = FETCH( input0, i ), b = FETCH( input0, i + 1 ), c = FETCH( input0, i + 2 ), d = FETCH( input0, i + 3 );
		passed = a == b && a == c && a == d ? vec4( dot( passed, vec4( 1.0 ) ), 0.0, 0.0, 0.0 ) : passed;
		do
		{
			scene += show( a ) * passed.x;
			a = b, b = c, c = d, passed = vec4( passed.yzw, 0.0 );
		} while( passed != vec4( 0.0 ) );
	} while( ( i += 4 ) <= last );
	vec4 color = ( veils + scene ) / float( i );
@else
	vec4 veils = FETCH( input1, 0 ), color = veils + show( FETCH( input0, 0 ) ) * ( 1.0 - veils.a );
@end
	if( veils == vec4( 0.0 ) )
		discard;
	// A glow has no alpha of its own, and needs some to be shown now that the pixel has.
	float alpha = clamp( max( max( color.r, color.g ), max( color.b, color.a ) ), 1e-4, 1.0 );
	return vec4( skipToneMap( color.rgb / alpha ) * alpha, alpha );
}
@end
@end

@property( quad_veiled )
@piece( quad_shader )
vec4 shade( vec2 uv )
{
	vec4 color = texelFetch( input0, ivec2( gl_FragCoord.xy ), 0 );
	if( color.a < 0.0 )
		discard;
	return color;
}
@end
@end
