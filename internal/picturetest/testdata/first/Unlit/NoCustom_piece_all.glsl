A datablock that sets no_custom_pieces, as an overlay's may, is left alone by libraries.

@property( no_custom_pieces )
@undefpiece( custom_VStoPS )
@undefpiece( custom_vs_uniformDeclaration )
@undefpiece( custom_vs_preExecution )
@undefpiece( custom_vs_preTransform )
@undefpiece( custom_vs_posExecution )
@undefpiece( custom_ps_uniformDeclaration )
@undefpiece( custom_ps_functions )
@undefpiece( custom_ps_preExecution )
@undefpiece( custom_ps_posMaterialLoad )
@undefpiece( custom_ps_preLights )
@undefpiece( custom_ps_posExecution )
@end
