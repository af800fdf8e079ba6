dg_add_layer(order USES dg_protocol dg_placement)
