The whole vertex stage of Pbs, Unlit and Plain. It reads no property of the
material, so that drivers find the same text again and compile it once.

Instances, joints, lights and shadow maps are relative to pass.origin, which is
near the camera, so that floats suffice. Pieces see the world, rounded as it may
be, and only what they change is carried over.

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
@property( hlms_item_data )
layout( location = 4 ) in vec4 inItem;

uniform sampler2D itemMap;

vec4 itemData( int i )
{
	int texel = int( inItem.y ) + 3 + i;
	return texelFetch( itemMap, ivec2( texel & 1023, texel >> 10 ), 0 );
}
#define kilnRow0 itemData( -3 )
#define kilnRow1 itemData( -2 )
#define kilnRow2 itemData( -1 )
@else
layout( location = 4 ) in vec4 kilnRow0;
layout( location = 5 ) in vec4 kilnRow1;
layout( location = 6 ) in vec4 kilnRow2;
@end
#define inRow0 ( kilnRow0 + vec4( 0.0, 0.0, 0.0, pass.origin.x ) )
#define inRow1 ( kilnRow1 + vec4( 0.0, 0.0, 0.0, pass.origin.y ) )
#define inRow2 ( kilnRow2 + vec4( 0.0, 0.0, 0.0, pass.origin.z ) )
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
	int texel = ( int( kilnRow0.x ) + int( index ) ) * 3;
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
	@insertpiece( custom_vs_posMaterialLoad )

	// The columns of world are the transform's rows, so vectors go on its left.
@property( hlms_skeleton )
	mat3x4 world = joint( inJoints.x ) * inWeights.x + joint( inJoints.y ) * inWeights.y +
	               joint( inJoints.z ) * inWeights.z + joint( inJoints.w ) * inWeights.w;
@else
	mat3x4 world = mat3x4( kilnRow0, kilnRow1, kilnRow2 );
@end
	vec3 kilnRelative = vec4( position, 1.0 ) * world;
	vec3 kilnWorld = kilnRelative + pass.origin.xyz, worldPosition = kilnWorld;
	world += mat3x4( vec3( 0.0 ), pass.origin.x, vec3( 0.0 ), pass.origin.y, vec3( 0.0 ), pass.origin.z );
	@insertpiece( custom_vs_preTransform )
	kilnRelative += worldPosition - kilnWorld;
	kilnWorld = worldPosition;
	// The two matrices differ only in the last column. A priming draw fills in viewProjection alone.
	vec4 kilnOriginClip = pass.relativeViewProjection[3] + vec4( 0.0, 0.0, 0.0, 1.0 - pass.origin.w );
	gl_Position = kilnClip( mat3x4( pass.viewProjection ) * kilnRelative + kilnOriginClip );
	vec4 kilnPlaced = gl_Position;
@property( hlms_points )
	gl_PointSize = 1.0;
@end
	vUV = uv;
@property( !hlms_shadowcaster || custom_ps_caster )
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
@property( hlms_reversed_depth )
	vec4 kilnMoved = gl_Position - kilnPlaced;
	gl_Position.z = kilnClip( vec4( 0.0, 0.0, dot( pass.reversedDepth, vec4( kilnRelative, 1.0 ) ), kilnPlaced.w ) ).z +
	                ( ( kilnClip( vec4( 0, 0, 0, 1 ) ).z + kilnClip( vec4( 0, 0, 1, 1 ) ).z ) * kilnMoved.w - kilnMoved.z );
@end
@property( !hlms_shadowcaster || custom_ps_caster )
	vRelative = kilnRelative + ( vPosition - kilnWorld );
@end
}
@end
