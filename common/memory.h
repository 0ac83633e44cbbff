/* For libraries that crash where an allocation fails, so that they are not called without room. */
#ifndef CBM_COMMON_MEMORY_H
#define CBM_COMMON_MEMORY_H

#include "common/error.h"

#include <stddef.h>
#include <sys/mman.h>

/* Fails unless the process could still get that much. It takes no memory. */
static inline int memory_check_room(size_t bytes, struct error *error)
{
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return error_no_memory(error);
    munmap(room, bytes);
    return 0;
}

#endif
