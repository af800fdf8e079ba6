/* Libraries that only make things faster, and so are loaded where present and never shipped. */
#ifndef DESKGRID_POSTOFFICE_CRYPTO_PLUGIN_H
#define DESKGRID_POSTOFFICE_CRYPTO_PLUGIN_H

#include <stdbool.h>

/* NULL if it is absent, or if the environment variable is 0. It stays loaded. */
void *dg_plugin_load(const char *file, const char *variable);

/* Whether the process has the library already. */
bool dg_plugin_is_loaded(const char *file);

/* `function` points to a function pointer, to which ISO C cannot convert dlsym's result. */
bool dg_plugin_find(void *library, const char *name, void *function);

#endif
