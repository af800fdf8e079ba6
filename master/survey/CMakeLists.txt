dg_add_layer(survey USES dg_scheduler)
