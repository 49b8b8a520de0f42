An ubershader reads all its texture units first, two or three in each loop over
the taps. On llvmpipe, a loop for each unit or one for all takes longer to compile.
So does hoisting more out of the loops, as each value must then outlive the fetches.

The extensions' maps outnumber the units, so they share six spare ones and that of
occlusion. The uniform nameUnit says which holds a map, as in hlms/pbs/units.go.

@property( ubershader && base_color_map && metallic_roughness_map && occlusion_map == 1 && emissive_map && normal_map )
@piece( pbs_units )
#define COMMON_UNITS( DO ) DO( baseColorMap ) DO( metallicRoughnessMap ) DO( normalMap )
#define RARE_UNITS( DO ) DO( occlusionMap ) DO( emissiveMap )
#define COMMON_SPARES( DO ) DO( spareMap0 ) DO( spareMap1 ) DO( spareMap4 )
#define RARE_SPARES( DO ) DO( spareMap2 ) DO( spareMap3 ) DO( spareMap5 )
#define DECLARE( map ) vec4 map##Texel = vec4( 1.0 );
#define MEASURE( map ) vec3 map##Footprint = mapFootprint( map, MAP_UV( map ), material.map##Mode, taps );
#define READ( map ) weight = max( weight, readTap( map##Texel, map, MAP_UV( map ), material.map##Size, material.map##Mode, map##Footprint, taps, turn ) );
#define READ_ALL( UNITS ) { float weight = 0.0, taps = 1.0, turn = 0.0; UNITS( MEASURE ) do { UNITS( READ ) } while( ++turn < taps + taps * ceil( weight ) ); }

COMMON_UNITS( DECLARE ) RARE_UNITS( DECLARE )
@property( ubershader_extended )
COMMON_SPARES( DECLARE ) RARE_SPARES( DECLARE )
vec4 specularMapTexel, specularColorMapTexel, clearcoatMapTexel, clearcoatRoughnessMapTexel, clearcoatNormalMapTexel;
vec4 sheenColorMapTexel, sheenRoughnessMapTexel, transmissionMapTexel, thicknessMapTexel;
vec4 iridescenceMapTexel, iridescenceThicknessMapTexel, anisotropyMapTexel, diffuseTransmissionMapTexel, diffuseTransmissionColorMapTexel;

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
@property( ubershader_extended )
	READ_ALL( RARE_SPARES )
	READ_ALL( COMMON_SPARES )
@end
	READ_ALL( RARE_UNITS )
	READ_ALL( COMMON_UNITS )
	// llvmpipe rounds a blend of two levels to 8 bits, and a mirror shows that in its normals.
	normalMapTexel = roundEven( normalMapTexel * 255.0 ) / 255.0;
@property( ubershader_extended )
	ROUTE( specularMap ) ROUTE( specularColorMap ) ROUTE( clearcoatMap ) ROUTE( clearcoatRoughnessMap ) ROUTE( clearcoatNormalMap )
	ROUTE( sheenColorMap ) ROUTE( sheenRoughnessMap ) ROUTE( transmissionMap ) ROUTE( thicknessMap )
	ROUTE( iridescenceMap ) ROUTE( iridescenceThicknessMap ) ROUTE( anisotropyMap )
	ROUTE( diffuseTransmissionMap ) ROUTE( diffuseTransmissionColorMap )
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
