/* Reads a file or a pipe line by line, in constant memory. Lines end in LF, CR LF or CR. */
#ifndef CBM_COMMON_COMPUTE_LINE_READER_H
#define CBM_COMMON_COMPUTE_LINE_READER_H

#include "common/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LONGEST_LINE = 16384
};

struct span {
    const char *start, *end;
};

struct line_reader {
    int descriptor;
    const char *name;
    const atomic_bool *stop; /* ends the wait for a pipe; may be NULL */

    uint64_t line;  /* the number of the last one given */
    uint64_t bytes; /* up to its end */
    char *buffer;
    size_t next, filled;
    char terminator;
    bool at_end;
};

/* Keeps `path`, which is NULL for standard input. Leaves nothing to close after a failure. */
int line_reader_open(struct line_reader *reader, const char *path, const atomic_bool *stop,
                     struct error *error);

/* Returns 1 and a line that lasts until the next call, or 0 at the end, or -1. */
int line_reader_next(struct line_reader *reader, struct span *line, struct error *error);

void line_reader_close(struct line_reader *reader);

#endif
