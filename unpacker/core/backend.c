#include "unpacker/core/backend.h"

#include <stdlib.h>

void *backend_allocate(size_t size, struct error *error)
{
    void *memory = calloc(1, size);
    if (!memory)
        (void)error_no_memory(error);
    return memory;
}

void backend_destroy(struct backend *backend)
{
    if (backend && backend->close)
        backend->close(backend);
    free(backend);
}
