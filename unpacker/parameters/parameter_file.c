#include "unpacker/parameters/parameter_file.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Stops at the first zero byte, so that an archive given by mistake is refused at once. */
static int read_bytes(struct parameter_file *file, FILE *stream, size_t largest,
                      struct error *error)
{
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        capacity = capacity > largest ? largest + 1 : capacity;
        char *bytes = realloc(file->bytes, capacity + 1);
        if (!bytes)
            return error_no_memory(error);
        file->bytes = bytes;
        file->size += fread(bytes + file->size, 1, capacity - file->size, stream);
        bytes[file->size] = '\0';
        if (ferror(stream))
            return error_errno(error, errno == EISDIR ? ERROR_MISSING_INPUT : ERROR_READ,
                               "%s: cannot read", file->path);
        if (file->size > largest)
            return error_set(error, ERROR_TOO_LARGE, "%s: larger than the limit of %s bytes",
                             file->path, text_count(largest).text);
        if (file->size < capacity || strlen(bytes) < file->size)
            return 0;
    }
}

static int make_text(struct parameter_file *file, struct error *error)
{
    char *out = file->text = malloc(file->size + 2);
    if (!out)
        return error_no_memory(error);
    const char *in = file->bytes + (strncmp(file->bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
    for (; *in; in++) {
        if (in[0] == '\r' && in[1] == '\n')
            continue;
        bool is_hard_space = strncmp(in, "\xC2\xA0", 2) == 0;
        in += is_hard_space;
        while ((*in == '\r' || *in == '\n') && out > file->text && isblank((unsigned char)out[-1]))
            out--;
        *out = (char)(is_hard_space ? ' ' : *in == '\r' ? '\n' : *in);
        file->line_count += *out++ == '\n';
    }
    if (out == file->text || out[-1] != '\n') {
        *out++ = '\n';
        file->line_count++;
    }
    *out = '\0';
    if (in == file->bytes + file->size)
        return 0;
    file_error_of_kind(file, file->line_count, error, ERROR_FOREIGN,
                       "a zero byte: this is no text, or it is UTF-16");
    return error_remedy(error, "name a text file, saved as UTF-8");
}

int parameter_file_read(struct parameter_file *file, const char *path, size_t largest,
                        struct warning_sink warnings, struct error *error)
{
    *file = (struct parameter_file){.path = strdup(path), .warnings = warnings};
    if (!file->path)
        return error_no_memory(error);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", path);
    int status = read_bytes(file, stream, largest, error);
    fclose(stream);
    if (status < 0)
        return -1;
    snprintf(file->checksum, sizeof file->checksum, "%016" PRIx64,
             (uint64_t)XXH3_64bits(file->bytes, file->size));
    return make_text(file, error);
}

void parameter_file_free(struct parameter_file *file)
{
    free(file->path);
    free(file->bytes);
    free(file->text);
    *file = (struct parameter_file){0};
}

void file_warn(struct parameter_file *file, unsigned line, const char *format, ...)
{
    if (++file->warning_count > SHOWN_WARNINGS || !file->warnings.tell)
        return;
    struct error warning;
    va_list values;
    va_start(values, format);
    vsnprintf(warning.message, sizeof warning.message, format, values);
    va_end(values);
    error_write_prefix(&warning, "%s:%u", file->path, line);
    file->warnings.tell(file->warnings.context, warning.message);
}

void file_end_warnings(const struct parameter_file *file)
{
    if (file->warning_count <= SHOWN_WARNINGS || !file->warnings.tell)
        return;
    struct error warning;
    size_t others = file->warning_count - SHOWN_WARNINGS;
    snprintf(warning.message, sizeof warning.message, "%s: %s more warning%s", file->path,
             text_count(others).text, text_plural(others));
    file->warnings.tell(file->warnings.context, warning.message);
}

static void advance(struct token *rest, size_t count)
{
    rest->start += count;
    rest->length -= count;
}

static void skip_space(struct token *rest)
{
    for (; rest->length > 0 && isspace((unsigned char)*rest->start); advance(rest, 1))
        rest->line += *rest->start == '\n';
}

bool token_next_line(struct token *rest, struct token *line)
{
    skip_space(rest);
    *line = *rest;
    const char *end = memchr(rest->start, '\n', rest->length);
    if (end)
        line->length = (size_t)(end - rest->start);
    advance(rest, line->length);
    while (line->length > 0 && isspace((unsigned char)line->start[line->length - 1]))
        line->length--;
    return line->length > 0;
}

bool token_next_word(struct token *rest, struct token *word)
{
    skip_space(rest);
    *word = (struct token){rest->start, 0, rest->line};
    while (word->length < rest->length && !isspace((unsigned char)word->start[word->length]))
        word->length++;
    advance(rest, word->length);
    return word->length > 0;
}

struct token file_whole_text(const struct parameter_file *file)
{
    return (struct token){file->text, strlen(file->text), 1};
}

bool token_is(struct token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

struct quoted token_quote(struct token token)
{
    struct quoted result = {"'"};
    size_t used = 1, i = 0;
    for (; i < token.length && used + sizeof "\\x00...'" <= sizeof result.text; i++) {
        unsigned char byte = (unsigned char)token.start[i];
        used += (size_t)(isprint(byte) ? snprintf(result.text + used, 2, "%c", byte)
                                       : snprintf(result.text + used, 5, "\\x%02x", byte));
    }
    snprintf(result.text + used, sizeof result.text - used, "%s'", i < token.length ? "..." : "");
    return result;
}

const struct quantity any_integer = {"a whole number", INT64_MIN, INT64_MAX};
const struct quantity any_real = {"a number", INT64_MIN, INT64_MAX};

bool token_is_integer(struct token token, int base, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(token.start, &end, base);
    return token.length > 0 && end == token.start + token.length && errno == 0;
}

static int refuse_number(const struct parameter_file *file, struct token token,
                         struct quantity quantity, struct error *error)
{
    if (quantity.lowest == INT64_MIN)
        return file_error(file, token.line, error, "expected %s, not %s", quantity.name,
                          token_quote(token).text);
    if (quantity.highest == INT64_MAX)
        return file_error(file, token.line, error, "expected %s from %" PRId64 " up, not %s",
                          quantity.name, quantity.lowest, token_quote(token).text);
    return file_error(file, token.line, error,
                      "expected %s from %" PRId64 " to %" PRId64 ", not %s", quantity.name,
                      quantity.lowest, quantity.highest, token_quote(token).text);
}

int file_integer(const struct parameter_file *file, struct token token, int base,
                 struct quantity quantity, int64_t *value, struct error *error)
{
    if (token_is_integer(token, base, value) && *value >= quantity.lowest &&
        *value <= quantity.highest)
        return 0;
    return refuse_number(file, token, quantity, error);
}

static int check_real(const struct parameter_file *file, struct token token, const char *end,
                      struct quantity quantity, double value, struct error *error)
{
    if (token.length > 0 && end == token.start + token.length && isfinite(value) &&
        (quantity.lowest == INT64_MIN || value >= (double)quantity.lowest) &&
        (quantity.highest == INT64_MAX || value <= (double)quantity.highest))
        return 0;
    return refuse_number(file, token, quantity, error);
}

int file_real(const struct parameter_file *file, struct token token, struct quantity quantity,
              double *value, struct error *error)
{
    char *end = NULL;
    *value = strtod(token.start, &end);
    return check_real(file, token, end, quantity, *value, error);
}

int file_float(const struct parameter_file *file, struct token token, struct quantity quantity,
               float *value, struct error *error)
{
    char *end = NULL;
    *value = strtof(token.start, &end);
    return check_real(file, token, end, quantity, *value, error);
}
