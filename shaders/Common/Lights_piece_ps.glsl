KHR_lights_punctual. One formula serves all three kinds, without a branch.

incomingLight returns the illuminance that light i gives a surface facing it.
The normal is that of the mesh, and only moves the shadow test off the surface.

@piece( kiln_lights )
@property( hlms_shadows )
uniform sampler2DShadow shadowMap;

float shadow( ivec2 maps, vec3 position, vec3 normal, vec3 toLight, float range )
{
	float depth = dot( pass.forward, vec4( position, 1.0 ) );
	int cascade = int( dot( step( pass.cascadeEnds.xy, vec2( depth ) ), vec2( 1.0 ) ) );
	ShadowMap map = pass.shadowMaps[maps.x + min( cascade, maps.y - 1 )];

	// The filter reaches 1.5 texels each way, so a sloping surface needs that much room.
	float cosine = dot( normal, toLight );
	float sine = sqrt( max( 1.0 - cosine * cosine, 0.0 ) );
	position += ( normal * ( 2.2 * sine ) + toLight ) * ( map.texel.x + map.texel.y * range );
	vec4 clip = map.fromWorld * vec4( position, 1.0 );
	vec3 at = clip.xyz / max( clip.w, 1e-20 );
	at = vec3( clamp( at.xy, map.area.xy, map.area.zw ), min( at.z, 1.0 ) );

	vec3 d = vec3( 0.5, -0.5, 0.0 ) * map.texel.z;
	return 0.25 * ( textureLod( shadowMap, at + d.xxz, 0.0 ) + textureLod( shadowMap, at + d.xyz, 0.0 ) +
	                textureLod( shadowMap, at + d.yxz, 0.0 ) + textureLod( shadowMap, at + d.yyz, 0.0 ) );
}
@end
vec3 incomingLight( int i, vec3 position, vec3 normal, out vec3 toLight )
{
	vec4 place = pass.lights[i].position, color = pass.lights[i].color, cone = pass.lights[i].cone;
	vec3 offset = place.xyz - position * place.w;
	float squared = max( dot( offset, offset ), 1e-12 );
	toLight = offset * inversesqrt( squared );
	float reach = squared * color.w;
	float spot = clamp( dot( cone.xyz, toLight ) + cone.w, 0.0, 1.0 );
	float falloff = max( 1.0 - reach * reach, 0.0 ) * spot * spot / squared;
@property( hlms_shadows )
	ivec2 maps = pass.lights[i].shadow.xy;
	if( maps.y > 0 && falloff > 0.0 )
		falloff *= shadow( maps, position, normal, toLight, sqrt( squared ) );
@end
	return color.rgb * falloff;
}
@end
