dg_add_layer(owner USES dg_machine)
