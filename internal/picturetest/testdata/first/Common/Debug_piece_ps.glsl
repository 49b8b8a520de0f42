The views of pass.debugView, in the order of DebugView in internal/shading.
Data is shown as it is: a value of 0.5 becomes 128 in the sRGB picture.

@piece( kiln_debug_view )
vec3 debugView( vec3 normal, vec3 baseColor, float roughness, float metallic, float occlusion, vec3 emissive )
{
	int view = pass.debugView;
	vec3 data = view == 1 ? normal * 0.5 + 0.5 : vec3( view == 3 ? roughness : view == 4 ? metallic : occlusion );
	data = clamp( data, 0.0, 1.0 );
	data = mix( pow( ( data + 0.055 ) / 1.055, vec3( 2.4 ) ), data / 12.92, lessThan( data, vec3( 0.04045 ) ) );
	return skipToneMap( view == 2 ? baseColor : view == 6 ? emissive : data );
}
@end
