The draws that stand in for what drivers would compile hidden shaders for.

Depths have no mean, so of several samples the first is taken.

@property( quad_copy_depth )
@piece( quad_shader )
@insertpiece( quad_fetch )

vec4 shade( vec2 uv )
{
	gl_FragDepth = fetch( uv, 0 ).r;
	return vec4( gl_FragDepth );
}
@end
@end

One level of one layer, from the level before. material.source holds those two numbers.

@property( quad_mipmap )
@piece( quad_shader )
@property( quad_cube )
uniform samplerCube input0;

vec3 place( vec2 uv )
{
	vec2 p = 2.0 * uv - 1.0;
	vec3 faces[6] = vec3[]( vec3( 1.0, -p.y, -p.x ), vec3( -1.0, -p.y, p.x ), vec3( p.x, 1.0, p.y ),
	                        vec3( p.x, -1.0, -p.y ), vec3( p.x, -p.y, 1.0 ), vec3( -p.x, -p.y, -1.0 ) );
	return faces[int( material.source.y )];
}
@end
@property( quad_array )
uniform sampler2DArray input0;
#define place( uv ) vec3( uv, material.source.y )
@end
@property( !quad_cube && !quad_array )
#define place( uv ) ( uv )
@end

vec4 shade( vec2 uv )
{
	vec4 sum = vec4( 0.0 );
	for( int i = 0; i < 4; ++i )
		sum += textureLod( input0, place( uv + ( vec2( i & 1, i >> 1 ) - 0.5 ) * 0.5 * pass.viewport.zw ), material.source.x );
	return 0.25 * sum;
}
@end
@end

A clear of part of a target.

@property( quad_fill )
@piece( quad_shader )
vec4 shade( vec2 uv )
{
	gl_FragDepth = material.depth.x;
@foreach( hlms_colors, n, 1 )
	outColor@n = material.color@n;
@end
	return material.color0;
}
@end
@end
