The tone curves, chosen by pass.toneMap: Stephen Hill's fit of ACES, Khronos PBR
Neutral, and none. Both curves accept the negative values that their inverses
need for saturated colours.

@piece( kiln_tone_map )
vec3 aces( vec3 color )
{
	const mat3 toWorking = mat3( 0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777 ) / 0.6;
	const mat3 toDisplay = mat3( 1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602 );
	vec3 a = toWorking * color;
	return toDisplay * ( ( a * ( a + 0.0245786 ) - 0.000090537 ) / ( a * ( 0.983729 * a + 0.432951 ) + 0.238081 ) );
}

vec3 neutral( vec3 color )
{
	float low = clamp( min( color.r, min( color.g, color.b ) ), 0.0, 0.08 );
	color -= low - 6.25 * low * low;
	float peak = max( max( color.r, color.g ), max( color.b, 0.76 ) );
	float shownPeak = 1.0 - 0.0576 / ( peak - 0.52 );
	float saturation = 1.0 / ( 0.15 * ( peak - shownPeak ) + 1.0 );
	return mix( vec3( shownPeak ), color * ( shownPeak / peak ), saturation );
}

vec3 toneMap( vec3 color )
{
	color *= pass.exposure;
	if( pass.toneMap == 0 )
		color = aces( color );
	else if( pass.toneMap == 1 )
		color = neutral( color );
	return clamp( color, 0.0, 1.0 );
}
@end

skipToneMap( color ) is what to write so that color is shown.

@piece( kiln_skip_tone_map )
vec3 inverseAces( vec3 color )
{
	const mat3 fromDisplay = mat3( 0.6430382, 0.0592687, 0.0059619, 0.3111868, 0.9314365, 0.0639290, 0.0457755, 0.0092949, 0.9301184 );
	const mat3 fromWorking = mat3( 1.7647410, -0.1470279, -0.0363368, -0.6757777, 1.1602515, -0.1624364, -0.0889633, -0.0132237, 1.1987733 ) * 0.6;
	vec3 shown = fromDisplay * color;
	vec3 a = 1.0 - 0.983729 * shown;
	vec3 b = 0.0245786 - 0.432951 * shown;
	vec3 c = 0.000090537 + 0.238081 * shown;
	return fromWorking * ( ( sqrt( b * b + 4.0 * a * c ) - b ) / ( 2.0 * a ) );
}

vec3 inverseNeutral( vec3 color )
{
	color = min( color, 0.998 ); // the curve never reaches 1
	float shownPeak = max( max( color.r, color.g ), max( color.b, 0.76 ) );
	float peak = 0.0576 / ( 1.0 - shownPeak ) + 0.52;
	color = ( shownPeak + ( color - shownPeak ) * ( 0.15 * ( peak - shownPeak ) + 1.0 ) ) * ( peak / shownPeak );
	float low = clamp( min( color.r, min( color.g, color.b ) ), 0.0, 0.04 );
	return color + 0.4 * sqrt( low ) - low;
}

vec3 skipToneMap( vec3 color )
{
	if( pass.toneMap == 0 )
		color = inverseAces( clamp( color, 0.0, 1.0 ) );
	else if( pass.toneMap == 1 )
		color = inverseNeutral( max( color, 0.0 ) );
	return color / pass.exposure;
}
@end
