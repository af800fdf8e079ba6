dg_add_layer(machine USES dg_protocol)
