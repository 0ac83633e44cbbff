#include "unpacker/parameters/parameter_file.h"

#include "common/text.h"
#include "common/text_reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static int make_plain_text(struct parameter_file *file, struct error *error)
{
    char *out = file->plain_text = malloc(strlen(file->text) + 1);
    if (!out)
        return error_no_memory(error);
    for (const char *line = file->text, *end; (end = strchr(line, '\n')); line = end + 1) {
        out = text_copy_plain(out, (struct span){line, end});
        while (out > file->plain_text && isblank((unsigned char)out[-1]))
            out--;
        *out++ = '\n';
    }
    *out = '\0';
    return 0;
}

int parameter_file_read(struct parameter_file *file, const char *path, size_t largest,
                        struct warning_sink warnings, struct error *error)
{
    struct text_file read;
    int status = text_file_read(&read, path, largest, error);
    *file = (struct parameter_file){
        .path = strdup(path),
        .bytes = read.bytes,
        .size = read.size,
        .text = read.text,
        .line_count = read.line_count,
        .warnings = warnings,
    };
    if (status < 0)
        return -1;
    snprintf(file->checksum, sizeof file->checksum, "%016" PRIx64,
             (uint64_t)XXH3_64bits(file->bytes, file->size));
    return file->path ? make_plain_text(file, error) : error_no_memory(error);
}

void parameter_file_free(struct parameter_file *file)
{
    free(file->path);
    free(file->bytes);
    free(file->text);
    free(file->plain_text);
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
    return (struct token){file->plain_text, strlen(file->plain_text), 1};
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
