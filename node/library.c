#include "node/library.h"

#include <dlfcn.h>
#include <string.h>

int library_load(const char *file, const struct library_function *functions, struct error *error)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    for (void *address; library && functions->name && (address = dlsym(library, functions->name));)
        memcpy(functions++->pointer, &address, sizeof address);
    return functions->name ? error_set(error, ERROR_UNAVAILABLE, "%s", dlerror()) : 0;
}
