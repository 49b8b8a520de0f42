@insertpiece( kiln_mesh_vertex_shader )
