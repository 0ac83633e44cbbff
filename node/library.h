/* Loads a library only when it is needed, so that other jobs do not wait for it. */
#ifndef CBM_NODE_LIBRARY_H
#define CBM_NODE_LIBRARY_H

#include "common/error.h"

/* A table ends with an entry without a name. */
struct library_function {
    const char *name;
    void *pointer; /* the address of a function pointer */
};

/* The library stays loaded. */
int library_load(const char *file, const struct library_function *functions, struct error *error);

#endif
