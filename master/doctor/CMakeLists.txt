dg_add_layer(doctor USES dg_protocol)
