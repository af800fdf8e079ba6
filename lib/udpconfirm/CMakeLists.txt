dg_add_layer(udpconfirm USES dg_udpsocket m)
