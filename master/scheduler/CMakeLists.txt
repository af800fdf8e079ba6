dg_add_layer(scheduler USES dg_protocol dg_placement)
