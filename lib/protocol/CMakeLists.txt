dg_add_layer(protocol USES dg_postoffice)
