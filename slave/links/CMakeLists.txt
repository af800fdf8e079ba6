dg_add_layer(links USES dg_protocol)
