dg_add_layer(views USES dg_protocol)
