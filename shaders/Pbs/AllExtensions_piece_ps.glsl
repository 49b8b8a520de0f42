The extended ubershader is these same templates with every extension and map on.
This file comes first by its name, so the others see the properties.

@property( ubershader_extended )
	@set( specular, 1 ) @set( specular_map, 1 ) @set( specular_color_map, 1 )
	@set( clearcoat, 1 ) @set( clearcoat_map, 1 ) @set( clearcoat_roughness_map, 1 ) @set( clearcoat_normal_map, 1 )
	@set( sheen, 1 ) @set( sheen_color_map, 1 ) @set( sheen_roughness_map, 1 )
	@set( transmission, 1 ) @set( transmission_map, 1 ) @set( volume, 1 ) @set( thickness_map, 1 )
	@set( diffuse_transmission, 1 ) @set( diffuse_transmission_map, 1 ) @set( diffuse_transmission_color_map, 1 ) @set( dispersion, 1 )
	@set( iridescence, 1 ) @set( iridescence_map, 1 ) @set( iridescence_thickness_map, 1 )
	@set( anisotropy, 1 ) @set( anisotropy_map, 1 )
@end
