#include "jobs/cbmbatch/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    END_BYTES = 8 << 20,
    BLOCK_BYTES = 256 << 10
};

int64_t checksum_covered_bytes(const char *format, int64_t size)
{
    return strcmp(format, "h5") != 0 || size <= 2 * END_BYTES ? size : 2 * END_BYTES;
}

static int add_range(XXH3_state_t *state, int descriptor, off_t start, off_t end)
{
    static char block[BLOCK_BYTES];
    while (start < end) {
        size_t wanted = end - start < BLOCK_BYTES ? (size_t)(end - start) : BLOCK_BYTES;
        ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor, block, wanted, start));
        if (got <= 0)
            return (int)got;
        XXH3_64bits_update(state, block, (size_t)got);
        start += got;
    }
    return 0;
}

static int add_file(XXH3_state_t *state, int descriptor, const char *format)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return -1;
    if (checksum_covered_bytes(format, file.st_size) == file.st_size)
        return add_range(state, descriptor, 0, file.st_size);
    if (add_range(state, descriptor, 0, END_BYTES) < 0)
        return -1;
    return add_range(state, descriptor, file.st_size - END_BYTES, file.st_size);
}

int checksum_file(const char *path, const char *format, char checksum[LABEL_SIZE],
                  struct error *error)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return error_no_memory(error);
    XXH3_64bits_reset(state);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC), status = 0;
    if (descriptor < 0 || add_file(state, descriptor, format) < 0)
        status = error_errno(error, ERROR_READ, "%s: cannot read", path);
    else
        snprintf(checksum, LABEL_SIZE, "%016llx", (unsigned long long)XXH3_64bits_digest(state));
    if (descriptor >= 0)
        close(descriptor);
    XXH3_freeState(state);
    return status;
}

int checksum_compare(const char *path, const char *format, const char *expected,
                     struct error *error)
{
    char checksum[LABEL_SIZE];
    if (checksum_file(path, format, checksum, error) < 0)
        return -1;
    if (strcmp(checksum, expected) == 0)
        return 0;
    error_set(error, ERROR_DAMAGED, "%s: its checksum is %s, and was %s", path, checksum, expected);
    return 1;
}
