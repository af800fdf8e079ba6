dg_add_layer(launch USES dg_client)
