The views of pass.debugView, in the order of DebugView in internal/shading.
Data is shown as it is: a value of 0.5 becomes 128 in the sRGB picture.

@piece( kiln_debug_view )
vec4 kilnDebugView( vec3 normal, vec4 baseColor, float roughness, float metallic, float occlusion, vec3 emissive )
{
	int view = pass.lastDebugView;
	vec3 data = view == 1 ? normal * 0.5 + 0.5 : vec3( view == 3 ? roughness : view == 4 ? metallic : occlusion );
	vec2 cell = floor( vUV * 8.0 );
	vec3 uv = vec3( fract( vUV ), 0.5 * mod( cell.x + cell.y, 2.0 ) );
	data = view == 7 ? uv : view == 8 ? unit( vTangent.xyz ) * 0.5 + 0.5 : view == 9 ? baseColor.aaa : data;
	data = clamp( data, 0.0, 1.0 );
	data = mix( pow( ( data + 0.055 ) / 1.055, vec3( 2.4 ) ), data / 12.92, lessThan( data, vec3( 0.04045 ) ) );
	// The view of alpha is itself opaque.
	return vec4( skipToneMap( view == 2 ? baseColor.rgb : view == 6 ? emissive : data ), view == 9 ? 1.0 : outColor.a );
}

vec3 debugView( vec3 normal, vec3 baseColor, float roughness, float metallic, float occlusion, vec3 emissive )
{
	return kilnDebugView( normal, vec4( baseColor, 1.0 ), roughness, metallic, occlusion, emissive ).rgb;
}
@end
