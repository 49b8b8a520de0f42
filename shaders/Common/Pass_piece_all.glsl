What every shader knows of its pass. Text outside pieces, such as this, is dropped.

The layout is that of PassBlock in internal/shading.

@piece( kiln_pass_decl )
const float PI = 3.14159265;

struct Light
{
	vec4 position; // w is 0 for a directional light, and xyz then points at it
	vec4 color;    // times intensity; w is 1 / range^2
	vec4 cone;     // the spot falloff is dot( cone, vec4( toLight, 1 ) )
	ivec4 shadow;  // its first shadow map, and how many it has
};

struct ShadowMap
{
	mat4 fromWorld; // to atlas coordinates and depth
	vec4 area;      // its corners in the atlas, less the filter's reach
	vec4 texel;     // in the world: x + y * distance; in the atlas: z
};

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
	float exposure;
	float time;
	float environmentLastLevel;
	float reserved;
	int lightCount;
	int toneMap;
	int debugView;
	int samples;
	vec4 irradiance[9];
	vec4 cascadeEnds;
	ShadowMap shadowMaps[7];
	Light lights[128];
} pass;
@end

A zero vector stays zero, where normalize would give NaN.

@piece( kiln_unit )
vec3 unit( vec3 v )
{
	return v * inversesqrt( max( dot( v, v ), 1e-36 ) );
}
@end
