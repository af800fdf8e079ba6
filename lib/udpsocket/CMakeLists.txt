dg_add_layer(udpsocket USES dg_base)
