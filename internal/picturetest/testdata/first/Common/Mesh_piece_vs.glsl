The whole vertex stage of Pbs, Unlit and Plain. It reads no property of the
material, so that drivers find the same text again and compile it once.

@piece( kiln_mesh_vertex_shader )
@insertpiece( kiln_pass_decl )
@property( custom_vs_uniforms )
@insertpiece( hlms_material_decl )
@insertpiece( hlms_listener_decl )
@end
layout( location = 0 ) in vec3 inPosition;
layout( location = 1 ) in vec3 inNormal;
layout( location = 2 ) in vec4 inTangent;
layout( location = 3 ) in vec2 inUV;
layout( location = 4 ) in vec4 inRow0;
layout( location = 5 ) in vec4 inRow1;
layout( location = 6 ) in vec4 inRow2;
@property( hlms_vertex_extra )
layout( location = 7 ) in vec4 inColor;
layout( location = 8 ) in vec4 inUV12;
layout( location = 9 ) in vec2 inUV3;
@end
@property( hlms_skeleton )
layout( location = 10 ) in uvec4 inJoints;
layout( location = 11 ) in vec4 inWeights;

uniform sampler2D jointMap;

vec4 jointRow( int texel )
{
	return texelFetch( jointMap, ivec2( texel & 1023, texel >> 10 ), 0 );
}

mat3x4 joint( uint index )
{
	int texel = ( int( inRow0.x ) + int( index ) ) * 3;
	return mat3x4( jointRow( texel ), jointRow( texel + 1 ), jointRow( texel + 2 ) );
}
@end
#define VARYING out
@insertpiece( kiln_varyings )
@insertpiece( kiln_unit )
@insertpiece( custom_vs_uniformDeclaration )

void main()
{
	vec3 position = inPosition;
	vec3 normal = inNormal;
	vec4 tangent = inTangent;
	vec2 uv = inUV;
	@insertpiece( custom_vs_preExecution )

	// The columns of world are the transform's rows, so vectors go on its left.
@property( hlms_skeleton )
	mat3x4 world = joint( inJoints.x ) * inWeights.x + joint( inJoints.y ) * inWeights.y +
	               joint( inJoints.z ) * inWeights.z + joint( inJoints.w ) * inWeights.w;
@else
	mat3x4 world = mat3x4( inRow0, inRow1, inRow2 );
@end
	vec3 worldPosition = vec4( position, 1.0 ) * world;
	@insertpiece( custom_vs_preTransform )
	gl_Position = kilnClip( pass.viewProjection * vec4( worldPosition, 1.0 ) );
@property( hlms_points )
	gl_PointSize = 1.0;
@end
	vUV = uv;
@property( !hlms_shadowcaster )
	// Cofactors are the inverse transpose times the determinant, and exist at any scale.
	mat3 m = mat3( world );
	mat3 cofactors = mat3( cross( m[1], m[2] ), cross( m[2], m[0] ), cross( m[0], m[1] ) );
	float handedness = dot( m[0], cofactors[0] ) < 0.0 ? -1.0 : 1.0;
	vPosition = worldPosition;
	vNormal = unit( normal * cofactors ) * handedness;
	vTangent = vec4( unit( tangent.xyz * m ), tangent.w * handedness );
	vScale = sqrt( ( dot( m[0], m[0] ) + dot( m[1], m[1] ) + dot( m[2], m[2] ) ) / 3.0 );
@end
@property( hlms_vertex_extra )
	vColor = inColor;
	vUV12 = inUV12;
	vUV3 = inUV3;
@end
	@insertpiece( custom_vs_posExecution )
}
@end
