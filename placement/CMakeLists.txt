dg_add_layer(placement USES dg_base)
