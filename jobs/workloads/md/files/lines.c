#include "jobs/workloads/md/files/lines.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"
#define SEPARATORS_BUT_COMMA " \t;\""

struct lines *lines_open(const char *path, struct error *error)
{
    struct lines *lines = calloc(1, sizeof *lines);
    if (!lines) {
        error_no_memory(error);
        return NULL;
    }
    lines->path = path;
    if ((lines->stream = fopen(path, "re")))
        return lines;
    error_errno(error, errno == ENOENT ? ERROR_MISSING_INPUT : ERROR_READ, "%s: cannot read", path);
    free(lines);
    return NULL;
}

void lines_close(struct lines *lines)
{
    fclose(lines->stream);
    free(lines);
}

static void blank_out(char *text, const char *unwanted)
{
    while ((text = strstr(text, unwanted)))
        for (size_t i = 0; unwanted[i]; i++)
            *text++ = ' ';
}

int lines_next(struct lines *lines, struct error *error)
{
    size_t length = 0;
    int byte;
    while ((byte = getc_unlocked(lines->stream)) != EOF && byte != '\n' && byte != '\r') {
        if (byte == 0 || length == LONGEST_LINE) {
            error_set(error, ERROR_FOREIGN, "%s:%zu: %s", lines->path, lines->number + 1,
                      byte ? "the line is longer than 64 KiB" : "not a UTF-8 text");
            return error_remedy(error, "save it as plain text, with a line for each particle");
        }
        lines->text[length++] = (char)byte;
    }
    if (byte == '\r' && (byte = getc_unlocked(lines->stream)) != '\n') {
        ungetc(byte, lines->stream);
        byte = '\n';
    }
    if (ferror(lines->stream))
        return error_errno(error, ERROR_READ, "%s: cannot read", lines->path);
    if (byte == EOF && length == 0)
        return 0;
    lines->number++;
    lines->text[length] = '\0';
    blank_out(lines->text, BYTE_ORDER_MARK);
    blank_out(lines->text, NO_BREAK_SPACE);
    return 1;
}

static bool has_decimal_commas(const char *text)
{
    if (!strchr(text, ',') || strchr(text, '.'))
        return false;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        if (comma == text || !isdigit((unsigned char)comma[-1]) ||
            !isdigit((unsigned char)comma[1]))
            return false;
    text += strspn(text, SEPARATORS_BUT_COMMA);
    text += strcspn(text, SEPARATORS_BUT_COMMA);
    return text[strspn(text, SEPARATORS_BUT_COMMA)] != '\0';
}

static void split(struct lines *lines)
{
    char *text = lines->text, *rest = NULL;
    text[strcspn(text, "#")] = '\0';
    if (has_decimal_commas(text))
        for (char *comma = text; (comma = strchr(comma, ','));)
            *comma = '.';
    lines->field_count = 0;
    for (char *field; (field = strtok_r(text, SEPARATORS_BUT_COMMA ",", &rest)); text = NULL)
        if (lines->field_count++ < MOST_FIELDS)
            lines->fields[lines->field_count - 1] = field;
}

int lines_next_fields(struct lines *lines, struct error *error)
{
    int status;
    do {
        if ((status = lines_next(lines, error)) > 0)
            split(lines);
    } while (status > 0 && lines->field_count == 0);
    return status;
}

bool number_from_text(const char *text, double *number)
{
    char *end = NULL, with_e[64];
    *number = strtod(text, &end);
    /* Fortran writes 1.5D+00. */
    if (end > text && tolower((unsigned char)*end) == 'd' && strlen(text) < sizeof with_e) {
        snprintf(with_e, sizeof with_e, "%.*se%s", (int)(end - text), text, end + 1);
        *number = strtod(with_e, &end);
    }
    return *text && !*end && isfinite(*number);
}
