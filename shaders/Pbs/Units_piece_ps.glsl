An ubershader reads all its texture units first, in one loop over the two levels:
on llvmpipe, a loop for each unit nearly doubles the time to compile. Hoisting more
than the levels out of it adds a third, as each value must outlive every fetch.

The extensions' maps outnumber the units, so they share six spare ones and that of
occlusion. The uniform nameUnit says which holds a map, as in hlms/pbs/units.go.

@property( ubershader && base_color_map && metallic_roughness_map && occlusion_map == 1 && emissive_map && normal_map )
@piece( pbs_units )
#define CORE_UNITS( DO ) DO( baseColorMap ) DO( metallicRoughnessMap ) DO( occlusionMap ) DO( emissiveMap ) DO( normalMap )
@property( ubershader_extended )
#define UNITS( DO ) CORE_UNITS( DO ) DO( spareMap0 ) DO( spareMap1 ) DO( spareMap2 ) DO( spareMap3 ) DO( spareMap4 ) DO( spareMap5 )
@else
#define UNITS( DO ) CORE_UNITS( DO )
@end
#define DECLARE( map ) vec4 map##Texel = vec4( 1.0 );
#define LEVEL( map ) float map##Level = mapLevel( map, MAP_UV( map ) );
#define READ( map ) weight = max( weight, readLevel( map##Texel, map, MAP_UV( map ), material.map##Size, material.map##Mode, map##Level, coarser ) );

UNITS( DECLARE )
@property( ubershader_extended )
vec4 specularMapTexel, specularColorMapTexel, clearcoatMapTexel, clearcoatRoughnessMapTexel, clearcoatNormalMapTexel;
vec4 sheenColorMapTexel, sheenRoughnessMapTexel, transmissionMapTexel, thicknessMapTexel;
vec4 iridescenceMapTexel, iridescenceThicknessMapTexel, anisotropyMapTexel;

vec4 spareTexel( float index )
{
	vec4 texel = mix( vec4( 1.0 ), occlusionMapTexel, bvec4( index == 6.0 ) );
@foreach( 6, n )
	texel = mix( texel, spareMap@nTexel, bvec4( index == @n.0 ) );
@end
	return texel;
}
#define ROUTE( map ) map##Texel = spareTexel( material.map##Unit.x );
@end

void readUnits()
{
	float weight = 0.0, coarser = 0.0;
	UNITS( LEVEL )
	do
	{
		UNITS( READ )
	} while( coarser++ < weight );
@property( ubershader_extended )
	ROUTE( specularMap ) ROUTE( specularColorMap ) ROUTE( clearcoatMap ) ROUTE( clearcoatRoughnessMap ) ROUTE( clearcoatNormalMap )
	ROUTE( sheenColorMap ) ROUTE( sheenRoughnessMap ) ROUTE( transmissionMap ) ROUTE( thicknessMap )
	ROUTE( iridescenceMap ) ROUTE( iridescenceThicknessMap ) ROUTE( anisotropyMap )
	float index = material.occlusionMapUnit.x;
	occlusionMapTexel.r = index == 6.0 ? occlusionMapTexel.r : index == 7.0 ? metallicRoughnessMapTexel.r : 1.0;
@end
}
#undef SAMPLE
#define SAMPLE( map ) map##Texel
@end

@piece( pbs_read_units )
	readUnits();
@end
@end
