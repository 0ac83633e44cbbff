/* A parameter file in memory, with what all parsers need: numbers, and messages that name a line.
 */
#ifndef CBM_UNPACKER_PARAMETER_FILE_H
#define CBM_UNPACKER_PARAMETER_FILE_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_PARAMETER_BYTES = 128 << 20, /* twice the largest table that a detector can use */
    SHOWN_WARNINGS = 5,
};

struct warning_sink {
    void (*tell)(void *context, const char *message); /* may be NULL */
    void *context;
};

/* May start as {0}. */
struct parameter_file {
    char *path;
    char *bytes; /* as they were read */
    size_t size;
    char checksum[17]; /* XXH3-64 of those */
    char *text;        /* every line ends in one LF */
    char *plain_text;  /* the same in plain characters, without blanks at the ends of lines */
    unsigned line_count;
    bool is_yaml;
    struct warning_sink warnings;
    size_t warning_count;
};

/* A piece of a file's text. */
struct token {
    const char *start;
    size_t length;
    unsigned line;
};

/* Call parameter_file_free after a failure too. */
int parameter_file_read(struct parameter_file *file, const char *path, size_t largest,
                        struct warning_sink warnings, struct error *error);
void parameter_file_free(struct parameter_file *file);

/* (file, line, error, kind, format, ...) Like error_set, with "PATH:LINE: " in front. */
#define file_error_of_kind(file, line, error, ...)                                                 \
    (error_write(error, __VA_ARGS__), error_prefix(error, "%s:%u", (file)->path, (unsigned)(line)))
/* (file, line, error, format, ...) */
#define file_error(file, line, error, ...)                                                         \
    file_error_of_kind(file, line, error, ERROR_DAMAGED, __VA_ARGS__)

/* Only the first few of a file are told; file_end_warnings gives the number of the others. */
void file_warn(struct parameter_file *file, unsigned line, const char *format, ...) PRINTF_LIKE(3);
void file_end_warnings(const struct parameter_file *file);

/* These cut the next line, or the next word between white space, off `rest`. A line comes without
 * the white space around it. They return false at the end. */
bool token_next_line(struct token *rest, struct token *line);
bool token_next_word(struct token *rest, struct token *word);
struct token file_whole_text(const struct parameter_file *file);
bool token_is(struct token token, const char *text);

/* Fit for a message: in quotes, short, and without control characters. */
struct quoted {
    char text[48];
};
struct quoted token_quote(struct token token);

/* What a number stands for, and the values that it may have. */
struct quantity {
    const char *name; /* with its article */
    int64_t lowest, highest;
};

extern const struct quantity any_integer, any_real;

/* `base` is that of strtol. Reals are finite, and are rounded once, from their text to the type.
 * The character after the token must be no part of a number. */
bool token_is_integer(struct token token, int base, int64_t *value);
int file_integer(const struct parameter_file *file, struct token token, int base,
                 struct quantity quantity, int64_t *value, struct error *error);
int file_real(const struct parameter_file *file, struct token token, struct quantity quantity,
              double *value, struct error *error);
int file_float(const struct parameter_file *file, struct token token, struct quantity quantity,
               float *value, struct error *error);

#endif
