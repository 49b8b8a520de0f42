The material at one pixel. A map whose property is 2 shares its partner's texel.

@piece( pbs_pixel_decl )
struct Pixel
{
	vec4 baseColor;
	vec3 normal;
	vec3 emissive;
	float metallic;
	float roughness;
	float occlusion;
	float ior;
@property( specular || specular_glossiness )
	vec3 specularColor;
	float specular;
@end
@property( clearcoat )
	vec3 clearcoatNormal;
	float clearcoat;
	float clearcoatRoughness;
@end
@property( sheen )
	vec3 sheenColor;
	float sheenRoughness;
@end
@property( transmission )
	float transmission;
	float thickness;
@end
@property( iridescence )
	float iridescence;
	float iridescenceThickness;
@end
@property( anisotropy )
	vec3 anisotropyDirection;
	float anisotropy;
@end
};
@property( normal_map || clearcoat_normal_map )
vec3 bump( mat3 frame, vec3 texel, float scale )
{
	return unit( frame * ( ( texel * 2.0 - 1.0 ) * vec3( scale, scale, 1.0 ) ) );
}
@end
@end

A back face takes the opposite of the front's normal, so no property is needed
for double-sided materials.

@piece( pbs_load_normals )
	float side = gl_FrontFacing ? 1.0 : -1.0;
	vec3 meshNormal = unit( vNormal ) * side;
	pixel.normal = meshNormal;
@property( normal_map || clearcoat_normal_map || anisotropy )
	vec3 tangent = unit( vTangent.xyz - meshNormal * dot( meshNormal, vTangent.xyz ) );
	mat3 frame = mat3( tangent * side, cross( meshNormal, tangent ) * ( vTangent.w < 0.0 ? -1.0 : 1.0 ), meshNormal );
@end
@property( normal_map )
	pixel.normal = bump( frame, SAMPLE( normalMap ).xyz, material.normalScale.x );
@end
@property( clearcoat_normal_map )
	pixel.clearcoatNormal = bump( frame, SAMPLE( clearcoatNormalMap ).xyz, material.clearcoat.z );
@end
@property( clearcoat && !clearcoat_normal_map )
	pixel.clearcoatNormal = meshNormal;
@end
@end

@piece( pbs_load_core )
	vec4 texel;
	pixel.baseColor = baseColor();
	pixel.ior = material.ior.x;
	pixel.emissive = material.emissive.rgb;
@property( emissive_map )
	pixel.emissive *= SAMPLE( emissiveMap ).rgb;
@end
@property( specular_glossiness )
	texel = material.specularGlossiness;
@property( specular_glossiness_map )
	texel *= SAMPLE( specularGlossinessMap );
@end
	pixel.specularColor = texel.rgb;
	pixel.specular = 1.0;
	pixel.metallic = 0.0;
	pixel.roughness = 1.0 - texel.a;
@else
	pixel.metallic = material.metallic.x;
	pixel.roughness = material.roughness.x;
@end
@property( metallic_roughness_map )
	texel = SAMPLE( metallicRoughnessMap );
	pixel.metallic *= texel.b;
	pixel.roughness *= texel.g;
@end
@property( occlusion_map == 1 )
	texel = SAMPLE( occlusionMap );
@end
@property( occlusion_map )
	pixel.occlusion = mix( 1.0, texel.r, material.occlusionStrength.x );
@else
	pixel.occlusion = 1.0;
@end
@end

@piece( pbs_load_extensions )
@property( specular )
	pixel.specularColor = material.specular.rgb;
	pixel.specular = material.specular.a;
@end
@property( specular_color_map )
	texel = SAMPLE( specularColorMap );
	pixel.specularColor *= texel.rgb;
@end
@property( specular_map == 1 )
	texel = SAMPLE( specularMap );
@end
@property( specular_map )
	pixel.specular *= texel.a;
@end
@property( clearcoat )
	pixel.clearcoat = material.clearcoat.x;
	pixel.clearcoatRoughness = material.clearcoat.y;
@end
@property( clearcoat_map )
	texel = SAMPLE( clearcoatMap );
	pixel.clearcoat *= texel.r;
@end
@property( clearcoat_roughness_map == 1 )
	texel = SAMPLE( clearcoatRoughnessMap );
@end
@property( clearcoat_roughness_map )
	pixel.clearcoatRoughness *= texel.g;
@end
@property( sheen )
	pixel.sheenColor = material.sheen.rgb;
	pixel.sheenRoughness = material.sheen.a;
@end
@property( sheen_color_map )
	texel = SAMPLE( sheenColorMap );
	pixel.sheenColor *= texel.rgb;
@end
@property( sheen_roughness_map == 1 )
	texel = SAMPLE( sheenRoughnessMap );
@end
@property( sheen_roughness_map )
	pixel.sheenRoughness *= texel.a;
@end
@property( transmission )
	pixel.transmission = material.transmission.x;
	pixel.thickness = 0.0;
@end
@property( volume )
	pixel.thickness = material.volume.w * vScale;
@end
@property( transmission_map )
	texel = SAMPLE( transmissionMap );
	pixel.transmission *= texel.r;
@end
@property( thickness_map == 1 )
	texel = SAMPLE( thicknessMap );
@end
@property( thickness_map )
	pixel.thickness *= texel.g;
@end
@property( iridescence )
	pixel.iridescence = material.iridescence.x;
	pixel.iridescenceThickness = material.iridescence.w;
@end
@property( iridescence_map )
	texel = SAMPLE( iridescenceMap );
	pixel.iridescence *= texel.r;
@end
@property( iridescence_thickness_map == 1 )
	texel = SAMPLE( iridescenceThicknessMap );
@end
@property( iridescence_thickness_map )
	pixel.iridescenceThickness = mix( material.iridescence.z, material.iridescence.w, texel.g );
@end
@property( anisotropy )
	vec2 grain = vec2( cos( material.anisotropy.y ), sin( material.anisotropy.y ) );
	pixel.anisotropy = material.anisotropy.x;
@property( anisotropy_map )
	texel = SAMPLE( anisotropyMap );
	grain = mat2( grain, -grain.y, grain.x ) * ( texel.rg * 2.0 - 1.0 );
	pixel.anisotropy *= texel.b;
@end
	pixel.anisotropyDirection = frame * vec3( grain, 0.0 );
@end
@end
