dg_add_layer(backup USES dg_store dg_vault)
