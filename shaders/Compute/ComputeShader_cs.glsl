@insertpiece( kiln_pass_decl )
@insertpiece( hlms_material_decl )
@insertpiece( compute_shader )
