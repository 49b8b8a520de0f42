What every shader knows of its pass. Text outside pieces, such as this, is dropped.

The layout is that of PassBlock in internal/shading. Lights and shadow maps are
runs of vec4, not structs: a linker lists each member of each element, which
took 3 ms a program. Lights_piece_ps.glsl says what they hold. Kiln's own shaders read
kilnLightMap instead, which has room for all.

@piece( kiln_pass_decl )
const float PI = 3.14159265;

layout( std140 ) uniform PassBlock
{
	mat4 viewProjection;
	vec4 eye;      // w is 0 in an orthographic view, and xyz then points at it
	vec4 forward;  // dot( forward, vec4( position, 1 ) ) is the view depth
	vec4 right;    // from the picture's centre to its edges, at depth 1
	vec4 up;
	vec4 viewport; // width, height and their reciprocals
	vec4 background;
	vec4 fallbackTint;
	float exposure; // what is left to apply to the target, after preExposure
	float time;
	float environmentLastLevel;
	float reserved;
	int lightCount;
	int toneMap;
	int debugView;
	int samples;
	vec2 cascadeEnds;
	int lastCascade;
	int shadowedLights;
	vec4 shadowMaps[7 * 6];
	vec4 lights[128 * 3];
	vec4 origin;   // in the world; see Mesh_piece_vs.glsl
	vec4 relativeEye;
	vec4 relativeForward;
	mat4 relativeViewProjection;
	vec4 reversedDepth; // the row of that matrix for w - z, with no digits lost
	float preExposure; // a target holds scene light times this, so that half floats suffice
	float mipBias;
	float environmentTurns; // about +Y
	int lastDebugView; // debugView, until it was switched off
	vec4 clusters;     // 1 / a tile's side in pixels, clusters in a row and in a tile, and tile 0's texel
	vec4 clusterDepth; // a pixel's slice is x * log2( gl_FragCoord.w ) + y
	vec4 shadowDepth;  // as relativeForward, for the camera that the shadows were fitted to
	vec4 shadowFilter; // half a texel of the atlas, 10 / the shadow distance, and the key light's width
	vec4 keyLight;     // the illuminance of the environment's key light, and the least radiance in its shadow
} pass;
#define LEVEL_BIAS pass.mipBias
@end

A zero vector stays zero, where normalize would give NaN.

@piece( kiln_unit )
vec3 unit( vec3 v )
{
	return v * inversesqrt( max( dot( v, v ), 1e-36 ) );
}
@end
