Shadow casters. One that lets light through leaves that share of the shadow map's
texels undrawn, in an ordered dither which the filter averages.

@piece( kiln_caster_cover )
void kilnCover( float share )
{
	int y = int( gl_FragCoord.y ), mixed = int( gl_FragCoord.x ) ^ y;
	int rank = ( mixed & 1 ) << 3 | ( y & 1 ) << 2 | ( mixed & 2 ) | ( y & 2 ) >> 1;
	if( share * 16.0 < float( rank ) + 0.5 )
		discard;
}

float kilnOpacity( vec3 tint, float transmission, float metallic )
{
	return 1.0 - transmission * ( 1.0 - metallic ) * dot( tint, vec3( 0.2126, 0.7152, 0.0722 ) );
}
@end

All that follows the declarations in most casters.

@piece( kiln_caster_main )
@property( alpha_test || hlms_alphablend || transmission )
@insertpiece( kiln_maps )
@insertpiece( kiln_base_color )
@end
@property( ( hlms_alphablend || transmission ) && !custom_ps_caster )
@insertpiece( kiln_caster_cover )
@end
void main()
{
@property( alpha_test || hlms_alphablend || transmission )
	vec4 color = baseColor();
	float share = 1.0;
@end
@property( alpha_test )
	if( color.a < material.alphaCutoff.x )
		discard;
@end
@property( hlms_alphablend )
	share = color.a;
@end
@property( transmission )
	float transmission = material.transmission.x, metallic = 0.0;
@property( transmission_map )
	transmission *= SAMPLE( transmissionMap ).r;
@end
@property( !specular_glossiness )
	metallic = material.metallic.x;
@end
@property( metallic_roughness_map )
	metallic *= SAMPLE( metallicRoughnessMap ).b;
@end
	share *= kilnOpacity( color.rgb, transmission, metallic );
@end
@property( hlms_alphablend || transmission )
	kilnCover( share );
@end
}
@end

With custom_ps_caster, a caster is its type's whole pixel stage, so that pieces find
what they expect. The compiler drops all that decides no discard.

@property( hlms_shadowcaster && custom_ps_caster )
@piece( kiln_caster_decl )
vec4 outColor;
#define environmentRadiance( direction, roughness ) vec3( 0.0 )
#define environmentIrradiance( normal ) vec3( 0.0 )
@insertpiece( kiln_caster_cover )
@end

@piece( kiln_caster_end )
@property( transmission )
	outColor.a *= kilnOpacity( pixel.baseColor.rgb, pixel.transmission, pixel.metallic );
@end
@property( hlms_alphablend || transmission )
	kilnCover( outColor.a );
@end
@end
@end
