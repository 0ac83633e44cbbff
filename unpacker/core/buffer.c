#include "unpacker/core/buffer.h"

#include "common/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20
};

/* Saves most page faults. The advice covers whole pages around the block, so that the kernel can
 * still move it in one piece when it grows. */
static void ask_for_huge_pages(char *data, size_t size)
{
    size_t before = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise(data - before, before + size, MADV_HUGEPAGE);
}

int buffer_grow(struct buffer *buffer, size_t size, struct error *error)
{
    /* The spare quarter makes many small steps cheap. Untouched, it takes no memory. */
    size_t capacity = size + size / 4;
    char *data = realloc(buffer->data, capacity + BUFFER_SLACK);
    if (!data)
        return error_set(error, ERROR_MEMORY, "out of memory for a buffer of %s",
                         text_bytes((double)size).text);
    if (capacity >= 2 * HUGE_PAGE)
        ask_for_huge_pages(data, capacity + BUFFER_SLACK);
    *buffer = (struct buffer){data, capacity};
    return 0;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
