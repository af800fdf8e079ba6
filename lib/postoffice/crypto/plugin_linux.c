#include "postoffice/crypto/plugin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *dg_plugin_load(const char *file, const char *variable)
{
    const char *setting = getenv(variable);

    return setting && strcmp(setting, "0") == 0 ? NULL : dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

bool dg_plugin_is_loaded(const char *file)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);

    if (library)
        dlclose(library);
    return library != NULL;
}

bool dg_plugin_find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);

    memcpy(function, &address, sizeof address);
    return address != NULL;
}
