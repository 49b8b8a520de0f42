What a mesh's vertex stage hands to its pixel stage. Each stage defines VARYING
first. Locations 8 to 15 are free for custom_VStoPS.

@piece( kiln_varyings )
layout( location = 0 ) VARYING vec2 vUV;
@property( !hlms_shadowcaster )
layout( location = 1 ) VARYING vec3 vPosition;
layout( location = 2 ) VARYING vec3 vNormal;
layout( location = 3 ) VARYING vec4 vTangent;
layout( location = 4 ) VARYING float vScale;
@end
@property( hlms_vertex_extra )
layout( location = 5 ) VARYING vec4 vColor;
layout( location = 6 ) VARYING vec4 vUV12;
layout( location = 7 ) VARYING vec2 vUV3;
@end
@insertpiece( custom_VStoPS )
@end
