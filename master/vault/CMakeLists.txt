dg_add_layer(vault USES dg_protocol)
