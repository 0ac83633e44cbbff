#include "unpacker/core/packer.h"

#include <string.h>

void pack_bytes(struct packer *packer, const void *bytes, size_t size)
{
    struct error no_memory;
    if (buffer_reserve(&packer->bytes, packer->size + size, &no_memory) < 0) {
        packer->has_failed = true;
        return;
    }
    memcpy((char *)packer->bytes.data + packer->size, bytes, size);
    packer->size += size;
}
