dg_add_layer(shares USES dg_owner dg_work)
