#include "common/compute/line_reader.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 128 << 10,
    MILLISECONDS_BETWEEN_LOOKS = 200
};

int line_reader_open(struct line_reader *reader, const char *path, const atomic_bool *stop,
                     struct error *error)
{
    *reader = (struct line_reader){.name = path ? path : "standard input", .stop = stop};
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        error_set(error, ERROR_MISSING_INPUT, "%s: is a folder", path);
        return error_remedy(error, "name a file in it");
    }
    reader->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    return reader->descriptor >= 0
               ? 0
               : error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", reader->name);
}

static int read_more(struct line_reader *reader, struct error *error)
{
    if (!reader->buffer && !(reader->buffer = malloc(BUFFER_BYTES)))
        return error_no_memory(error);
    reader->filled -= reader->next;
    memmove(reader->buffer, reader->buffer + reader->next, reader->filled);
    reader->next = 0;
    struct pollfd input = {.fd = reader->descriptor, .events = POLLIN};
    while (poll(&input, 1, MILLISECONDS_BETWEEN_LOOKS) <= 0)
        if (reader->stop && *reader->stop)
            return error_set(error, ERROR_INTERRUPTED, "%s: interrupted", reader->name);
    ssize_t count = TEMP_FAILURE_RETRY(
        read(reader->descriptor, reader->buffer + reader->filled, BUFFER_BYTES - reader->filled));
    if (count < 0)
        return error_errno(error, ERROR_READ, "%s: cannot read", reader->name);
    reader->filled += (size_t)count;
    reader->at_end = count == 0;
    return 0;
}

static bool starts_with(const struct line_reader *reader, const char *bytes)
{
    return reader->filled >= strlen(bytes) && memcmp(reader->buffer, bytes, strlen(bytes)) == 0;
}

static int start(struct line_reader *reader, struct error *error)
{
    do {
        if (read_more(reader, error) < 0)
            return -1;
    } while (!reader->at_end && reader->filled <= LONGEST_LINE);
    if (starts_with(reader, "\xff\xfe") || starts_with(reader, "\xfe\xff")) {
        error_set(error, ERROR_FOREIGN, "%s: this is a text in UTF-16", reader->name);
        return error_remedy(error, "save it as UTF-8");
    }
    if (starts_with(reader, "\x89HDF")) {
        error_set(error, ERROR_FOREIGN, "%s: this is HDF5", reader->name);
        return error_remedy(error, "where HDF5 is read at all, its name must end in .h5");
    }
    if (memchr(reader->buffer, '\0', reader->filled < 64 ? reader->filled : 64))
        return error_set(error, ERROR_FOREIGN,
                         "%s: holds zero bytes, as UTF-16 and binary files do", reader->name);
    reader->terminator = memchr(reader->buffer, '\n', reader->filled) ? '\n' : '\r';
    return 0;
}

int line_reader_next(struct line_reader *reader, struct span *line, struct error *error)
{
    if (!reader->terminator && start(reader, error) < 0)
        return -1;
    for (;;) {
        const char *first = reader->buffer + reader->next;
        size_t left = reader->filled - reader->next;
        const char *terminator = memchr(first, reader->terminator, left);
        size_t length = terminator ? (size_t)(terminator - first) : left;
        if (length > LONGEST_LINE)
            return error_set(error, ERROR_TOO_LARGE, "%s: line %" PRIu64 ": longer than %s bytes",
                             reader->name, reader->line + 1, text_count(LONGEST_LINE).text);
        if (terminator || (reader->at_end && length > 0)) {
            size_t passed = length + (terminator != NULL);
            reader->next += passed;
            reader->bytes += passed;
            reader->line++;
            while (length > 0 && first[length - 1] == '\r')
                length--;
            *line = (struct span){first, first + length};
            return 1;
        }
        if (reader->at_end)
            return 0;
        if (read_more(reader, error) < 0)
            return -1;
    }
}

void line_reader_close(struct line_reader *reader)
{
    close(reader->descriptor);
    free(reader->buffer);
    reader->buffer = NULL;
}
