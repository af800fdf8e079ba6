dg_add_layer(base USES Threads::Threads m)
