/* Keeps a run from writing over a file that it reads, or writes for another purpose. */
#ifndef CBM_COMMON_COMPUTE_FILE_USES_H
#define CBM_COMMON_COMPUTE_FILE_USES_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>

struct file_use {
    const char *path; /* may be NULL */
    const char *role; /* such as "the summary" */
    bool is_written;
};

/* Knows a file under any spelling of its path, also before it exists. Streams may be shared. */
int file_uses_check(const struct file_use *uses, size_t count, struct error *error);

#endif
