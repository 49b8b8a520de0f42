The engine's own full-screen draws. A property picks one.

fetch( uv, i ) is sample i of the texel of input0 at uv.

@piece( quad_fetch )
vec4 fetch( vec2 uv, int i )
{
@property( quad_multisampled )
	ivec2 size = textureSize( input0 );
	return texelFetch( input0, min( ivec2( uv * vec2( size ) ), size - 1 ), i );
@else
	ivec2 size = textureSize( input0, 0 );
	return texelFetch( input0, min( ivec2( uv * vec2( size ) ), size - 1 ), 0 );
@end
}
@end

Each sample goes through the curve before they are averaged, or a bright one
would drown the rest and edges would stay jagged. Samples are taken four at a
time, and away from edges, where they are equal, one curve serves all four.

@property( quad_tone_map )
@piece( quad_shader )
@insertpiece( quad_fetch )
@insertpiece( kiln_tone_map )
vec4 show( vec4 color )
{
	float alpha = clamp( color.a, 0.0, 1.0 );
	float weight = alpha > 0.0 ? alpha : 1.0; // additive light has no alpha
	return vec4( toneMap( min( color.rgb / weight, 65504.0 ) ) * weight, alpha );
}

vec4 shade( vec2 uv )
{
@property( quad_multisampled )
	vec4 color = vec4( 0.0 );
	int i = 0, last = pass.samples - 1;
	do
	{
		vec4 a = fetch( uv, i ), b = fetch( uv, ( i + 1 ) & last ), c = fetch( uv, ( i + 2 ) & last ), d = fetch( uv, ( i + 3 ) & last );
		float weight = a == b && a == c && a == d ? 4.0 : 1.0, left = 4.0;
		do
		{
			// On Mesa 22.3's Vulkan a finished pixel adds once more while its neighbours loop.
			color += show( a ) * clamp( left, 0.0, weight );
			a = b, b = c, c = d;
		} while( ( left -= weight ) > 0.0 );
	} while( ( i += 4 ) <= last );
	color /= float( i );
@else
	vec4 color = show( fetch( uv, 0 ) );
@end
	return color + pass.background * ( 1.0 - color.a );
}
@end
@end

@property( quad_copy )
@piece( quad_shader )
@property( quad_multisampled )
@insertpiece( quad_fetch )
@end
vec4 shade( vec2 uv )
{
@property( quad_multisampled )
	vec4 sum = vec4( 0.0 );
	for( int i = 0; i < pass.samples; ++i )
		sum += fetch( uv, i );
	return sum / float( pass.samples );
@else
	return textureLod( input0, uv, 0.0 );
@end
}
@end
@end

Four taps, one in each quarter of the target's pixel.

@property( quad_downsample )
@piece( quad_shader )
@property( quad_multisampled )
@insertpiece( quad_fetch )
#define TAP( at, i ) fetch( at, i * pass.samples / 4 )
@else
#define TAP( at, i ) textureLod( input0, at, 0.0 )
@end
vec4 shade( vec2 uv )
{
	vec2 d = 0.25 * fwidth( uv );
	return 0.25 * ( TAP( uv - d, 0 ) + TAP( uv + vec2( d.x, -d.y ), 1 ) + TAP( uv + vec2( -d.x, d.y ), 2 ) + TAP( uv + d, 3 ) );
}
@end
@end

@property( quad_sky )
@piece( quad_shader )
uniform sampler2D skyMap;
@insertpiece( kiln_unit )
@insertpiece( kiln_lat_long )
vec4 shade( vec2 uv )
{
	vec3 direction = pass.forward.xyz + pass.right.xyz * ( 2.0 * uv.x - 1.0 ) + pass.up.xyz * ( 1.0 - 2.0 * uv.y );
	return vec4( textureLod( skyMap, latLong( unit( direction ) ), 0.0 ).rgb, 1.0 );
}
@end
@end
