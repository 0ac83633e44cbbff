/* Bytes that are put together in memory. */
#ifndef CBM_UNPACKER_CORE_PACKER_H
#define CBM_UNPACKER_CORE_PACKER_H

#include "unpacker/core/buffer.h"

#include <stdbool.h>

/* Starts as {0}. It remembers a failure, so that the caller checks only once. */
struct packer {
    struct buffer bytes;
    size_t size;
    bool has_failed; /* for lack of memory */
};

void pack_bytes(struct packer *packer, const void *bytes, size_t size);

#endif
