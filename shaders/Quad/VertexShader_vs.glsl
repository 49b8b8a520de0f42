layout( location = 0 ) in vec3 inPosition;
layout( location = 3 ) in vec2 inUV;
layout( location = 4 ) in vec4 inRegion; // of the target, that the viewport is
layout( location = 0 ) out vec2 vUV;

void main()
{
@property( quad_sky || quad_far )
	gl_Position = kilnClip( vec4( inPosition.xy, 1.0, 1.0 ) );
@else
	gl_Position = kilnClip( vec4( inPosition, 1.0 ) );
@end
	vUV = inRegion.xy + inUV * inRegion.zw;
}
