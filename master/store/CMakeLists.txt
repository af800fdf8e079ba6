dg_add_layer(store USES dg_scheduler outside::sqlite3)
