Glass shows refractionMap, the premultiplied picture of what was drawn before it.
Where that is clear, it shows an opaque background, and is itself clear over any other.

@property( transmission && hlms_refraction )
@piece( pbs_refraction_decl )
uniform sampler2D refractionMap;
@insertpiece( kiln_tone_map )

// The share of the pixel that shade's light is spread over.
float kilnCoverage = 1.0;

// The picture at a point relative to pass.origin.
vec4 kilnBehind( vec3 position, float roughness )
{
	vec4 clip = pass.relativeViewProjection * vec4( position, 1.0 );
	vec2 uv = clip.xy / max( clip.w, 1e-9 ) * vec2( 0.5, -0.5 ) + 0.5;
	float size = float( textureSize( refractionMap, 0 ).x );
	// The blur is a fraction of the picture, whatever the map's size.
	float level = max( log2( size / 1024.0 ) + 10.0 * roughness, 0.0 );
	return max( textureLod( refractionMap, uv, level ), 0.0 );
}

vec3 behind( vec3 position, float roughness )
{
	return kilnBehind( position - pass.origin.xyz, roughness ).rgb / pass.preExposure;
}
@end

With dispersion, red, green and blue each take a ray. The first serves all three
until another replaces it, so that a general shader need take no more.

@piece( pbs_refract )
	vec3 seen = vec3( 0.0 ), open = vec3( 0.0 );
	float channel = 0.0, spread = 0.0;
@property( dispersion )
	spread = max( pixel.ior - 1.0, 0.0 ) * 0.025 * material.dispersion.x;
	do
@end
	{
		vec3 exit = vRelative;
@property( volume )
		float ior = max( pixel.ior + spread * ( channel - 1.0 ), min( pixel.ior, 1.0 ) );
		exit += refract( -V, N, ior > 0.0 ? 1.0 / ior : 0.0 ) * pixel.thickness;
@end
		vec4 texel = kilnBehind( exit, roughness * blur );
		bvec3 served = greaterThanEqual( vec3( 0.0, 1.0, 2.0 ), vec3( channel ) );
		seen = mix( seen, texel.rgb, served );
		open = mix( open, vec3( max( 1.0 - texel.a, 0.0 ) ), served );
	}
@property( dispersion )
	while( ++channel < 3.0 && spread > 0.0 );
@end
	vec3 covered = mix( vec3( 1.0 ), 1.0 - open, lessThan( open, vec3( 0.999 ) ) ); // additive light has no alpha
	seen *= tint * passed / pass.preExposure;
	open *= tint * passed;
	color += seen;
@end

The background is tinted, and blended with what partly covers it, as it is shown: the
light behind white would wash the rest out.
Alpha has no colour, so clear glass takes the hue that it would give to middle grey, and
covers at least enough to hold what it reflects.

@piece( pbs_see_through )
	float scale = pass.preExposure * pass.exposure, clear = ( open.r + open.g + open.b ) / 3.0;
	bool opaqueBackground = pass.background.a >= 1.0;
	if( !opaqueBackground )
		kilnCoverage = clamp( max( 1.0 - clear, max3( color - seen ) * scale ), 1e-3, 1.0 );
	vec3 shown = toneMap( min( seen * pass.preExposure / covered, 65504.0 ) ) * covered + open * pass.background.rgb;
	vec3 beyond = opaqueBackground ? skipToneMap( shown ) / pass.preExposure - min( seen, color ) : 0.18 * max( open - clear, 0.0 ) / scale;
	color += clear > 1e-3 ? beyond : vec3( 0.0 );
@end
@end
