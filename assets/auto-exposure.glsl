// The meter of auto-exposure.compositor: one job, or the two quads TILES and ADAPT.
//
// It averages the square roots of luminances on a grid of 64 by 64 points, so that neither
// a highlight nor a black shadow decides. Where nothing is drawn does not count.

// Of one of 8 by 8 tiles: the sum, and its weight.
vec2 meter( vec2 tile )
{
	vec2 sum = vec2( 0.0 ), size = vec2( textureSize( input0, 0 ) );
	for( int i = 0; i < 64; ++i )
	{
		vec2 uv = ( 8.0 * tile + vec2( i & 7, i >> 3 ) + 0.5 ) / 64.0;
		vec4 light = clamp( texelFetch( input0, ivec2( uv * size ), 0 ), 0.0, 65504.0 );
		float cover = min( light.a, 1.0 );
		sum += vec2( sqrt( dot( light.rgb, vec3( 0.2126, 0.7152, 0.0722 ) ) * cover ), cover );
	}
	return sum;
}

// A first frame, and one in which no time passes, adapt at once.
vec4 adapt( vec2 before, vec2 sum )
{
	if( !( sum.x > 0.0 ) )
		return before.xyxy;
	float now = 2.0 * log2( sum.x / sum.y ) - log2( pass.preExposure );
	float kept = kilnStep > 0.0 ? before.y * exp( -3.0 * kilnStep ) : 0.0;
	return vec2( mix( now, before.x, kept ), 1.0 ).xyxy;
}

#if defined( TILES )

// A quad cannot read what it writes, so each tile carries the last frame's result along.
vec4 shade( vec2 uv ) { return vec4( meter( floor( 8.0 * uv ) ), texelFetch( input1, ivec2( 0 ), 0 ).xy ); }

#elif defined( ADAPT )

vec4 shade( vec2 uv )
{
	vec2 sum = vec2( 0.0 );
	for( int i = 0; i < 64; ++i )
		sum += texelFetch( input0, ivec2( i & 7, i >> 3 ), 0 ).xy;
	return adapt( texelFetch( input0, ivec2( 0 ), 0 ).zw, sum );
}

#else

shared vec2 tiles[64];

void main()
{
	tiles[gl_LocalInvocationIndex] = meter( vec2( gl_LocalInvocationID.xy ) );
	memoryBarrierShared();
	barrier();
	if( gl_LocalInvocationIndex != 0u )
		return;
	vec2 sum = vec2( 0.0 );
	for( int i = 0; i < 64; ++i )
		sum += tiles[i];
	imageStore( uav0, ivec2( 0 ), adapt( imageLoad( uav0, ivec2( 0 ) ).xy, sum ) );
}

#endif
