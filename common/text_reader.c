#include "common/text_reader.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    FIRST_CAPACITY = 2 * LONGEST_LINE,
    MILLISECONDS_BETWEEN_LOOKS = 200
};

int line_reader_open(struct line_reader *reader, const char *path, const atomic_bool *stop,
                     struct error *error)
{
    *reader = (struct line_reader){.name = path ? path : "standard input", .stop = stop};
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        error_set(error, ERROR_MISSING_INPUT, "%s: %s", path, strerror(EISDIR));
        return error_remedy(error, "name a file in it");
    }
    reader->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    return reader->descriptor >= 0
               ? 0
               : error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", reader->name);
}

void line_reader_close(struct line_reader *reader)
{
    close(reader->descriptor);
    free(reader->buffer);
    reader->buffer = NULL;
}

/* Drops the lines that were given. The buffer grows only if that makes no room. */
static int read_more(struct line_reader *reader, struct error *error)
{
    if (reader->next > 0) {
        reader->filled -= reader->next;
        memmove(reader->buffer, reader->buffer + reader->next, reader->filled + 1);
        reader->next = 0;
    }
    if (reader->filled == reader->capacity) {
        size_t capacity = reader->capacity ? 2 * reader->capacity : FIRST_CAPACITY;
        char *buffer = realloc(reader->buffer, capacity + 1);
        if (!buffer)
            return error_no_memory(error);
        buffer[reader->filled] = '\0';
        reader->buffer = buffer;
        reader->capacity = capacity;
    }
    struct pollfd input = {.fd = reader->descriptor, .events = POLLIN};
    while (poll(&input, 1, MILLISECONDS_BETWEEN_LOOKS) <= 0)
        if (reader->stop && *reader->stop)
            return error_set(error, ERROR_INTERRUPTED, "interrupted");
    ssize_t count = TEMP_FAILURE_RETRY(read(reader->descriptor, reader->buffer + reader->filled,
                                            reader->capacity - reader->filled));
    if (count < 0)
        return error_errno(error, ERROR_READ, "cannot read");
    reader->filled += (size_t)count;
    reader->buffer[reader->filled] = '\0';
    reader->at_end = count == 0;
    return 0;
}

/* Returns 1, or 0 if the buffer holds no whole line, or -1. */
static int take_line(struct line_reader *reader, size_t longest, struct span *line,
                     struct error *error)
{
    const char *start = reader->buffer + reader->next, *filled = reader->buffer + reader->filled;
    const char *end = start + strcspn(start, "\r\n");
    if (*end == '\0' && end < filled) {
        error_set(error, ERROR_FOREIGN, "a zero byte: this is no text, or it is UTF-16");
        return error_remedy(error, "name a text file, saved as UTF-8");
    }
    if ((size_t)(end - start) > longest)
        return error_set(error, ERROR_TOO_LARGE, "longer than %s bytes", text_count(longest).text);
    bool may_go_on = end == filled || (*end == '\r' && end + 1 == filled);
    if (start == filled || (may_go_on && !reader->at_end))
        return 0;
    reader->has_line_end = end < filled;
    size_t passed = (size_t)(end - start) + reader->has_line_end + (*end == '\r' && end[1] == '\n');
    reader->next += passed;
    reader->bytes += passed;
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    *line = (struct span){start, end};
    return 1;
}

int line_reader_next(struct line_reader *reader, struct span *line, struct error *error)
{
    int found = reader->buffer ? take_line(reader, LONGEST_LINE, line, error) : 0;
    while (found == 0 && !reader->at_end)
        found = read_more(reader, error) < 0 ? -1 : take_line(reader, LONGEST_LINE, line, error);
    reader->line += found != 0;
    return found;
}

/* Stops at a zero byte, so that an archive given by mistake is refused at once. */
static int read_all(struct line_reader *reader, size_t largest, struct error *error)
{
    size_t checked;
    do {
        checked = reader->filled;
        if (read_more(reader, error) < 0)
            return -1;
        if (reader->filled > largest)
            return error_set(error, ERROR_TOO_LARGE, "larger than the limit of %s bytes",
                             text_count(largest).text);
    } while (!reader->at_end && !memchr(reader->buffer + checked, '\0', reader->filled - checked));
    return 0;
}

static int join_lines(struct text_file *file, struct line_reader *reader, struct error *error)
{
    char *end = file->text = malloc(reader->filled + sizeof "\n");
    if (!end)
        return error_no_memory(error);
    struct span line = {reader->buffer, reader->buffer}; /* an empty file gets this one */
    int found;
    while ((found = take_line(reader, SIZE_MAX, &line, error)) > 0 ||
           (found == 0 && file->line_count == 0)) {
        end = mempcpy(end, line.start, span_size(line));
        *end++ = '\n';
        file->line_count++;
    }
    *end = '\0';
    return found < 0 ? error_prefix(error, "%s:%u", reader->name, file->line_count + 1) : 0;
}

int text_file_read(struct text_file *file, const char *path, size_t largest, struct error *error)
{
    *file = (struct text_file){0};
    struct line_reader reader;
    if (line_reader_open(&reader, path, NULL, error) < 0)
        return -1;
    int status = read_all(&reader, largest, error) < 0 ? error_prefix(error, "%s", path)
                                                       : join_lines(file, &reader, error);
    file->bytes = reader.buffer;
    file->size = reader.filled;
    close(reader.descriptor);
    return status;
}

void text_file_free(struct text_file *file)
{
    free(file->bytes);
    free(file->text);
    *file = (struct text_file){0};
}

static size_t take_typeset(struct span text, char *plain)
{
    static const struct {
        const char *bytes;
        char plain;
    } typeset[] = {
        {"\u00a0", ' '}, /* no-break space */
        {"\u202f", ' '}, /* narrow no-break space */
        {"\u2212", '-'}, /* minus sign */
        {"\u2013", '-'}, /* en dash */
    };
    for (size_t i = 0; i < sizeof typeset / sizeof *typeset; i++) {
        size_t length = strlen(typeset[i].bytes);
        if (span_size(text) >= length && memcmp(text.start, typeset[i].bytes, length) == 0) {
            *plain = typeset[i].plain;
            return length;
        }
    }
    return 1;
}

char *text_copy_plain(char *copy, struct span text)
{
    /* Nearly all text is ASCII, which passes eight bytes at a time. */
    for (uint64_t word; span_size(text) >= sizeof word; text.start += sizeof word) {
        memcpy(&word, text.start, sizeof word);
        if (word & 0x8080808080808080)
            break;
        copy = mempcpy(copy, &word, sizeof word);
    }
    for (; text.start < text.end; copy++) {
        *copy = *text.start;
        text.start += (unsigned char)*copy < 0x80 ? 1 : take_typeset(text, copy);
    }
    return copy;
}
