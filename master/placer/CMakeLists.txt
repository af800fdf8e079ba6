dg_add_layer(placer USES dg_store dg_survey)
