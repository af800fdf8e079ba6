dg_add_layer(commands USES dg_launch dg_views)
