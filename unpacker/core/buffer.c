#include "unpacker/core/buffer.h"

#include "common/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    LEAST_CHECKED_SIZE = 16 << 20,
};

/* Saves most page faults. The advice covers whole pages around the block, so that the kernel can
 * still move it in one piece when it grows. */
static void ask_for_huge_pages(char *data, size_t size)
{
    size_t before = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise(data - before, before + size, MADV_HUGEPAGE);
}

/* 0 if it is not known. */
static double resident_bytes(void)
{
    char line[128] = "", *after_size = NULL;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    bool has_line = fgets(line, sizeof line, file) && strtod(line, &after_size) > 0;
    fclose(file);
    return has_line ? strtod(after_size, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

/* The kernel would grant one buffer after the other, and then kill the process without a cause. */
static int check_machine_has(size_t more, struct error *error)
{
    const double usable_share = 0.9; /* the system needs some too */
    struct sysinfo machine;
    if (sysinfo(&machine) != 0)
        return 0;
    double present = ((double)machine.totalram + (double)machine.totalswap) * machine.mem_unit;
    double needed = resident_bytes() + (double)more;
    if (needed <= usable_share * present)
        return 0;
    return error_set(error, ERROR_MEMORY,
                     "out of memory: at least %s are needed, and this machine has %s in all",
                     text_bytes(needed).text, text_bytes(present).text);
}

int buffer_grow(struct buffer *buffer, size_t size, struct error *error)
{
    if (size >= LEAST_CHECKED_SIZE && size > buffer->capacity &&
        check_machine_has(size - buffer->capacity, error) < 0)
        return -1;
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
