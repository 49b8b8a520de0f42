An ubershader reads all its texture units first, in one loop over the two levels:
on llvmpipe, a loop for each unit nearly doubles the time to compile.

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
#define LOCATE( map ) vec4 map##Place = locate( map, mapUV( material.map##U, material.map##V ), material.map##Size, material.map##Mode );
#define SPAN( map ) between = max( between, map##Place.z - floor( map##Place.z ) );
#define READ( map ) readLevel( map##Texel, map, map##Place, material.map##Size, material.map##Mode, coarser );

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
	float between = 0.0, coarser = 0.0;
	UNITS( LOCATE )
	UNITS( SPAN )
	do
	{
		UNITS( READ )
	} while( coarser++ < between );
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
