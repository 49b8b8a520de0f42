The body of the function shade, in the order of its parts. They add up the light
that leaves the base in color, and that of the layers above it in sheen and coat.

@piece( pbs_prepare )
	vec3 N = pixel.normal;
	float NoV = clamp( dot( N, V ), 1e-4, 1.0 );
	float roughness = clamp( pixel.roughness, 0.0, 1.0 );
	float alpha = toAlpha( roughness );
	float metallic = clamp( pixel.metallic, 0.0, 1.0 );
	vec3 albedo = pixel.baseColor.rgb * ( 1.0 - metallic );
	float root = ( pixel.ior - 1.0 ) / ( pixel.ior + 1.0 );

	// What the dielectric reflects head on and at a grazing angle, it does not diffuse.
@property( specular_glossiness )
	vec3 dielectricF0 = pixel.specularColor;
@else
@property( specular )
	vec3 dielectricF0 = min( root * root * pixel.specularColor, 1.0 ) * pixel.specular;
@else
	vec3 dielectricF0 = vec3( root * root );
@end
@end
@property( specular || specular_glossiness )
	vec2 dielectric = vec2( max3( dielectricF0 ), pixel.specular );
	float f90 = mix( pixel.specular, 1.0, metallic );
@else
	vec2 dielectric = vec2( dielectricF0.x, 1.0 );
	float f90 = 1.0;
@end
	vec3 f0 = mix( dielectricF0, pixel.baseColor.rgb, metallic );
	vec3 color = vec3( 0.0 );
@property( iridescence )
	float film = pixel.iridescenceThickness > 0.0 ? pixel.iridescence : 0.0;
	vec3 filmFresnel = thinFilm( NoV, f0, material.iridescence.y, pixel.iridescenceThickness );
@end
@property( anisotropy )
	vec3 across = unit( cross( N, pixel.anisotropyDirection ) );
	mat3 grain = mat3( cross( across, N ), across, N );
	vec2 alphas = vec2( mix( alpha, 1.0, pixel.anisotropy * pixel.anisotropy ), alpha );
@end
@property( transmission )
	vec3 tint = albedo * pixel.transmission;
	albedo -= tint;
	// Microfacets scatter nothing where the index of refraction is 1.
	float blur = clamp( pixel.ior * 2.0 - 2.0, 0.0, 1.0 );
@end
@property( diffuse_transmission )
	vec3 backAlbedo = pixel.diffuseTransmissionColor * ( pixel.diffuseTransmission * ( 1.0 - metallic ) );
	albedo *= 1.0 - pixel.diffuseTransmission;
@property( transmission )
	backAlbedo *= 1.0 - pixel.transmission;
@end
@end
@property( volume )
	vec3 unabsorbed = exp( -material.volume.rgb * pixel.thickness );
@property( transmission )
	tint *= unabsorbed;
@end
@property( diffuse_transmission )
	backAlbedo *= unabsorbed;
@end
@end
@property( sheen )
	vec3 sheen = vec3( 0.0 );
	float sheenRoughness = clamp( pixel.sheenRoughness, 0.0, 1.0 );
	float sheenSeen = sheenAlbedo( NoV, sheenRoughness );
@end
@property( clearcoat )
	vec3 coat = vec3( 0.0 );
	float coatNoV = clamp( dot( pixel.clearcoatNormal, V ), 1e-4, 1.0 );
	float coatRoughness = clamp( pixel.clearcoatRoughness, 0.0, 1.0 );
@end
@end

The split-sum approximation, with the light that bounces between microfacets
restored as in Fdez-Aguera, "A Multiple-Scattering Microfacet Model for Real-Time
Image-based Lighting". A white surface in a white world is white. That paper's
roughness-dependent Fresnel term makes rims brighter than the exact integral, but
the Khronos sample viewer has it, and so models are made for it.

@piece( pbs_ambient )
@property( hlms_environment || transmission )
	vec2 response = ggxAlbedo( NoV, roughness );
	float rim = schlick( NoV ), gloss = 1.0 - roughness;
	vec3 once = mix( f0, max( f0, gloss * f90 ), rim ) * response.x + f90 * response.y;
	float passed = 1.0 - mix( dielectric.x, max( dielectric.x, gloss * dielectric.y ), rim ) * response.x - dielectric.y * response.y;
@property( iridescence )
	vec3 filmOnce = filmFresnel * ( response.x + response.y );
	once = mix( once, filmOnce, film );
	passed = mix( passed, max( 1.0 - max3( filmOnce ), 0.0 ), film );
@end
@end
@property( hlms_environment )
	vec3 mirror = N;
@property( anisotropy )
	float straight = 1.0 - pixel.anisotropy * ( 1.0 - roughness );
	straight *= straight;
	mirror = unit( mix( V - across * dot( across, V ), N, straight * straight ) );
@end
	float lost = 1.0 - response.x - response.y;
	vec3 average = min( f0 + ( f90 - f0 ) / 21.0, 1.0 );
	vec3 again = once * lost * average / ( 1.0 - lost * average );
	vec3 reflected, irradiance;
	kilnEnvironment( reflect( -V, mirror ), roughness, N, reflected, irradiance );
	color = once * reflected + ( again + albedo * max( passed - again, 0.0 ) ) * irradiance;
@property( diffuse_transmission )
	color += backAlbedo * max( passed - again, 0.0 ) * environmentIrradiance( -N );
@end
	color *= pixel.occlusion;
@property( sheen )
	sheen = sheenSeen * pixel.occlusion * irradiance;
@end
@property( clearcoat )
	coat = environmentRadiance( reflect( -V, pixel.clearcoatNormal ), coatRoughness ) * pixel.occlusion;
@end
@end
@property( transmission && hlms_refraction )
@insertpiece( pbs_refract )
@end
@end

A software rasteriser runs the body of a for loop once more than it needs, with
every lane masked off. So the test is at the end, and there is always one light.

@piece( pbs_punctual )
	int link = kilnFirstLink();
	do
	{
		vec3 L;
		vec3 light = kilnNextLight( link, vRelative, L );
		vec3 H = unit( L + V );
		float NoL = clamp( dot( N, L ), 0.0, 1.0 ), NoH = dot( N, H );
		float grazing = schlick( dot( V, H ) );
		vec3 fresnel = mix( f0, vec3( f90 ), grazing );
		float entering = 1.0 - mix( dielectric.x, dielectric.y, grazing );
@property( iridescence )
		fresnel = mix( fresnel, filmFresnel, film );
		entering = mix( entering, max( 1.0 - max3( filmFresnel ), 0.0 ), film );
@end
@property( anisotropy )
		float lobe = anisotropicGgx( H * grain, vec3( ( L * grain ).xy, NoL ), vec3( ( V * grain ).xy, NoV ), alphas );
@else
		float lobe = ggx( NoH, NoL, NoV, alpha );
@end
@property( ubershader_extended )
		// Without anisotropy, the mesh need have no tangents.
		lobe = material.anisotropy.z != 0.0 ? lobe : ggx( NoH, NoL, NoV, alpha );
@end
		color += light * NoL * ( fresnel * lobe + albedo * ( entering / PI ) );
@property( transmission || diffuse_transmission )
		// A thin wall passes a light behind it as it would reflect that light's mirror image.
		float backNoL = clamp( -dot( N, L ), 0.0, 1.0 );
		vec3 backH = unit( reflect( L, N ) + V );
		vec3 backLight = light * ( backNoL * ( 1.0 - mix( dielectric.x, dielectric.y, schlick( dot( V, backH ) ) ) ) );
@end
@property( transmission )
		color += backLight * tint * ggx( dot( N, backH ), backNoL, NoV, max( alpha * blur, 0.002 ) );
@end
@property( diffuse_transmission )
		color += backLight * backAlbedo / PI;
@end
@property( sheen )
		sheen += light * NoL * charlie( NoH, NoL, NoV, sheenRoughness );
@end
@property( clearcoat )
		float coatNoL = clamp( dot( pixel.clearcoatNormal, L ), 0.0, 1.0 );
		coat += light * coatNoL * ggx( dot( pixel.clearcoatNormal, H ), coatNoL, coatNoV, toAlpha( coatRoughness ) );
@end
	} while( link != 0 );
@end

@piece( pbs_layers )
@property( sheen )
	color = color * ( 1.0 - max3( pixel.sheenColor ) * sheenSeen ) + pixel.sheenColor * sheen;
@end
	color += pixel.emissive;
@property( clearcoat )
	color = mix( color, coat, pixel.clearcoat * mix( 0.04, 1.0, schlick( coatNoV ) ) );
@end
@end

@piece( pbs_shade )
@property( specular || specular_glossiness || sheen || iridescence || transmission )
float max3( vec3 v )
{
	return max( v.x, max( v.y, v.z ) );
}
@end
@property( transmission && hlms_refraction )
@insertpiece( pbs_refraction_decl )
@end
vec3 shade( Pixel pixel, vec3 meshNormal, vec3 V )
{
@property( hlms_shadows )
	kilnFindShadows( vRelative, meshNormal );
@end
@insertpiece( pbs_prepare )
@insertpiece( pbs_ambient )
@insertpiece( pbs_punctual )
@insertpiece( pbs_layers )
@insertpiece( pbs_see_through )
	return color;
}
@end
