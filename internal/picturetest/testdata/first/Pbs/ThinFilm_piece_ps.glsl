KHR_materials_iridescence: Belcour and Barla, "A Practical Extension to Microfacet
Theory for the Modeling of Varying Iridescence", with the extension's approximations.

@piece( pbs_thin_film )
// The eye's response, in linear RGB, to interference over a path difference in nanometres.
vec3 interference( float path, vec3 shift )
{
	// Gaussians fitted to the Fourier transforms of the XYZ curves; X needs two.
	const vec4 variance = vec4( 4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9 );
	const vec4 centre = vec4( 1.6810e6, 1.7953e6, 2.2084e6, 2.2399e6 );
	const vec4 height = vec4( 5.4856e-13, 4.4201e-13, 5.2481e-13, 9.7470e-14 ) * sqrt( 2.0 * PI * variance ) / 1.0685e-7;
	const mat3 toRgb = mat3( 3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.0415560, 1.0572252 );
	float phase = 2.0e-9 * PI * path;
	vec4 lobes = height * cos( centre * phase + shift.xyzx ) * exp( -variance * phase * phase );
	return toRgb * vec3( lobes.x + lobes.w, lobes.yz );
}

// The reflectance of a film, in air, on a base whose reflectance in air is f0.
vec3 thinFilm( float cosine, vec3 f0, float ior, float thickness )
{
	ior = mix( 1.0, max( ior, 1.0 ), smoothstep( 0.0, 0.03, thickness ) );
	float inside = sqrt( max( 1.0 - ( 1.0 - cosine * cosine ) / ( ior * ior ), 0.0 ) );
	vec3 root = sqrt( clamp( f0, 0.0, 0.9999 ) );
	vec3 baseIor = ( 1.0 + root ) / ( 1.0 - root );

	float topRoot = ( ior - 1.0 ) / ( ior + 1.0 );
	vec3 bottomRoot = ( baseIor - ior ) / ( baseIor + ior );
	float top = mix( topRoot * topRoot, 1.0, schlick( cosine ) );
	vec3 bottom = mix( bottomRoot * bottomRoot, vec3( 1.0 ), schlick( inside ) );
	vec3 shift = PI + PI * vec3( lessThan( baseIor, vec3( ior ) ) );
	float path = 2.0 * ior * thickness * inside;

	vec3 roundTrip = clamp( top * bottom, 1e-5, 0.9999 );
	vec3 returned = ( 1.0 - top ) * ( 1.0 - top ) * bottom / ( 1.0 - roundTrip );
	vec3 amplitude = 2.0 * ( returned - ( 1.0 - top ) ) * sqrt( roundTrip );
	vec3 waves = interference( path, shift ) + sqrt( roundTrip ) * interference( 2.0 * path, 2.0 * shift );
	return max( top + returned + amplitude * waves, 0.0 );
}
@end
