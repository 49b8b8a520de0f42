The reflection models of glTF 2.0 (appendix B) and its KHR_materials extensions.
Roughness is perceptual, and alpha is its square.

@piece( pbs_brdf )
// How far Schlick's Fresnel term has gone from f0 to f90.
float schlick( float cosine )
{
	float x = clamp( 1.0 - cosine, 0.0, 1.0 ), x2 = x * x;
	return x2 * x2 * x;
}

// A perfect mirror would show no highlight of a light that has no size.
float toAlpha( float roughness )
{
	return max( roughness * roughness, 0.002 );
}

// The GGX distribution times the height-correlated Smith visibility.
float ggx( float NoH, float NoL, float NoV, float alpha )
{
	float a2 = alpha * alpha;
	float d = max( 1.0 - NoH * NoH, 0.0 ) * ( 1.0 - a2 ) + a2;
	float v = NoL * sqrt( a2 + ( 1.0 - a2 ) * NoV * NoV ) + NoV * sqrt( a2 + ( 1.0 - a2 ) * NoL * NoL );
	return a2 / ( 2.0 * PI * d * d * v );
}
@property( anisotropy )
// The same with two alphas. The vectors are in the frame of the anisotropy.
float anisotropicGgx( vec3 h, vec3 l, vec3 v, vec2 alpha )
{
	vec3 stretch = vec3( alpha, 1.0 );
	float d = dot( h / stretch, h / stretch );
	float visibility = min( 0.5 / ( l.z * length( v * stretch ) + v.z * length( l * stretch ) + 1e-9 ), 1.0 );
	return visibility / ( PI * alpha.x * alpha.y * d * d + 1e-9 );
}
@end
@property( sheen )
// Estevez and Kulla's fit, "Production Friendly Microfacet Sheen BRDF".
float sheenExponent( float x, float alpha )
{
	float t = ( 1.0 - alpha ) * ( 1.0 - alpha );
	vec4 k = mix( vec4( 21.5473, 3.82987, 0.19823, -1.97760 ), vec4( 25.3245, 3.32435, 0.16801, -1.27393 ), t );
	return k.x / ( 1.0 + k.y * pow( max( x, 1e-6 ), k.z ) ) + k.w * x + mix( -4.32054, -4.85967, t );
}

float sheenShadowing( float cosine, float alpha )
{
	float e = sheenExponent( min( cosine, 1.0 - cosine ), alpha );
	return exp( cosine < 0.5 ? e : 2.0 * sheenExponent( 0.5, alpha ) - e );
}

float charlie( float NoH, float NoL, float NoV, float roughness )
{
	float alpha = max( roughness * roughness, 0.005 );
	float d = ( 2.0 + 1.0 / alpha ) * pow( max( 1.0 - NoH * NoH, 1e-9 ), 0.5 / alpha ) / ( 2.0 * PI );
	return d / max( ( 1.0 + sheenShadowing( NoV, alpha ) + sheenShadowing( NoL, alpha ) ) * 4.0 * NoV * NoL, 1.0 );
}

// A least-squares fit to the integral of charlie over the hemisphere (RMS error 0.015).
float sheenAlbedo( float cosine, float r )
{
	const mat4 fit = mat4( -0.0323, 0.6860, -1.7325, 2.2336, 0.0408, -3.9959, 10.0742, -7.5827,
	                       0.2089, 8.0094, -15.8597, 9.1651, -0.0423, -4.5213, 7.8745, -3.6902 );
	float w = 1.0 - cosine;
	return clamp( dot( vec4( 1.0, w, w * w, schlick( cosine ) ), fit * vec4( 1.0, r, r * r, r * r * r ) ), 0.0, 1.0 );
}
@end
@property( hlms_environment || transmission )
// Of light from all around, ggx reflects f0 * x + f90 * y. These are least-squares
// fits to that integral (RMS error 0.005), which spare a texture and its fetch.
vec2 ggxAlbedo( float NoV, float r )
{
	const mat4 lossFit = mat4( 0.2528, -0.8324, 0.3061, 1.8863, -2.2581, 5.8502, 3.9225, -15.0328,
	                           5.6822, -9.7996, -13.0618, 28.3443, -2.9779, 4.4928, 8.5708, -15.3097 );
	const mat4 grazingFit = mat4( 0.0066, -0.0759, 2.4523, -4.8126, -0.0594, 0.6833, -15.8859, 15.8493,
	                              0.1047, -1.1802, 21.2305, -17.4834, -0.0523, 0.5782, -8.7720, 6.4474 );
	float w5 = schlick( NoV );
	vec4 angle = vec4( 1.0, 1.0 - NoV, w5, w5 * w5 ), rough = vec4( 1.0, r, r * r, r * r * r ) * r;
	float total = min( 1.0 - dot( angle, lossFit * rough ), 1.0 );
	float grazing = clamp( w5 + dot( angle, grazingFit * rough ), 0.0, total );
	return vec2( total - grazing, grazing );
}
@end
@property( iridescence )
@insertpiece( pbs_thin_film )
@end
@end
