dg_add_layer(sandbox USES dg_machine outside::seccomp)
