/* The one reader for text that people write: line by line in constant memory, or whole.
 *
 * It reads files and pipes. Lines end in LF, CR LF or CR. A byte order mark is dropped at the start
 * of any line, since files are joined. Other bytes pass as they are, except that a zero byte is
 * ERROR_FOREIGN. */
#ifndef CBM_COMMON_TEXT_READER_H
#define CBM_COMMON_TEXT_READER_H

#include "common/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LONGEST_LINE = 1 << 16 /* when reading line by line */
};

struct span {
    const char *start, *end;
};

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.start);
}

struct line_reader {
    int descriptor;
    const char *name;
    const atomic_bool *stop; /* ends the wait for a pipe; may be NULL */

    uint64_t line;     /* the number of the last one given or refused */
    uint64_t bytes;    /* up to its end */
    bool has_line_end; /* false for a last line that may be cut off */
    char *buffer;      /* has a zero byte at `filled` */
    size_t next, filled, capacity;
    bool at_end;
};

/* Keeps `path`, which is NULL for standard input. Leaves nothing to close after a failure. */
int line_reader_open(struct line_reader *reader, const char *path, const atomic_bool *stop,
                     struct error *error);
/* Returns 1 and a line that lasts until the next call, or 0 at the end, or -1. The caller puts
 * `name` and `line` before the message. */
int line_reader_next(struct line_reader *reader, struct span *line, struct error *error);
void line_reader_close(struct line_reader *reader);

struct text_file {
    char *bytes; /* as they were read */
    size_t size;
    char *text; /* has at least one line, and each ends in one LF */
    unsigned line_count;
};

/* The message names the file. Call text_file_free after a failure too. */
int text_file_read(struct text_file *file, const char *path, size_t largest, struct error *error);
void text_file_free(struct text_file *file);

/* Copies numbers and names that may be pasted from a document: no-break spaces become plain ones,
 * and typeset minus signs become '-'. The copy is no longer than the text. Returns its end. */
char *text_copy_plain(char *copy, struct span text);

#endif
