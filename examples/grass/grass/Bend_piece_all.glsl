A tuft's data is the way that it is pushed, how far it is trodden down, and how dry it is.

@piece( custom_VStoPS )
layout( location = 8 ) VARYING float vDryness;
@end

@piece( custom_vs_preTransform )
	vec4 tuft = itemData( 0 );
	float phase = pass.time + worldPosition.x + 0.7 * worldPosition.z;
	worldPosition.xz += uv.y * ( 0.35 * tuft.xy + material.wind.xy * ( @insertpiece( grass_sway ) ) * ( 1.0 - tuft.z ) );
	worldPosition.y -= position.y * 0.85 * tuft.z;
	vDryness = tuft.w;
@end
