#include "jobs/workloads/rotate/fields.h"

#include "common/compute/number_text.h"

#include <ctype.h>

static const struct {
    const char *bytes;
    char plain;
} replacements[] = {
    {"\xef\xbb\xbf", ' '}, /* byte order mark */
    {"\xc2\xa0", ' '},     /* no-break space */
    {"\xe2\x80\xaf", ' '}, /* narrow no-break space */
    {"\xe2\x88\x92", '-'}, /* minus sign */
    {"\xe2\x80\x93", '-'}, /* en dash */
    {"\x1a", ' '},         /* ends a DOS file */
};

/* Returns the character at `*next` or what it stands for, and moves on. */
static char take_plain(const char **next, const char *end)
{
    if (isprint((unsigned char)**next))
        return *(*next)++;
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        size_t length = strlen(replacements[i].bytes);
        if ((size_t)(end - *next) >= length && memcmp(*next, replacements[i].bytes, length) == 0) {
            *next += length;
            return replacements[i].plain;
        }
    }
    char letter = *(*next)++;
    /* A zero byte must not pass for the end of the line. */
    return (char)(letter == '\0' ? '?' : letter);
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool is_filler(char letter)
{
    return is_blank(letter) || letter == ',' || letter == ';';
}

static const char *skip_fillers(struct span line)
{
    for (const char *next = line.start; next < line.end; line.start = next) {
        char letter = take_plain(&next, line.end);
        if (!is_filler(letter) && letter != '"')
            break;
    }
    return line.start;
}

/* These look like comments, but stand for a number. */
static bool starts_spreadsheet_error(const char *text, const char *end)
{
    static const char *const errors[] = {"#DIV/0!", "#N/A",    "#NAME?", "#NULL!", "#NUM!",
                                         "#REF!",   "#VALUE!", "#WERT!", "#ZAHL!", "#BEZUG!"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if ((size_t)(end - text) >= strlen(errors[i]) &&
            memcmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

static bool starts_remark(const char *text, const char *end)
{
    if (*text == '#')
        return !starts_spreadsheet_error(text, end);
    return *text == '/' && text + 1 < end && text[1] == '/';
}

bool line_has_content(struct span line)
{
    const char *first = skip_fillers(line);
    return first < line.end && !starts_remark(first, line.end) && *first != '%' && *first != '!';
}

struct span line_comment(struct span line)
{
    line.start = skip_fillers(line);
    while (line.start < line.end && strchr("#/%!", *line.start))
        line.start++;
    return line;
}

/* Commas are decimal marks, not separators, where blanks divide the line and each comma stands
 * between two digits. */
static char suggested_separator(const char *line)
{
    bool quoted = false, has_blank = false, has_comma = false, has_loose_comma = false;
    for (const char *next = line; *next; next++) {
        quoted ^= *next == '"';
        if (quoted)
            continue;
        if (*next == ';')
            return ';';
        has_blank |= is_blank(*next);
        has_comma |= *next == ',';
        has_loose_comma |= *next == ',' && (next == line || !isdigit((unsigned char)next[-1]) ||
                                            !isdigit((unsigned char)next[1]));
    }
    return has_loose_comma || (has_comma && !has_blank) ? ',' : ' ';
}

void fields_take(struct fields *fields, struct span line)
{
    char *end = fields->line;
    while (line.start < line.end && !starts_remark(line.start, line.end)) {
        char letter = take_plain(&line.start, line.end);
        if (end > fields->line || !is_blank(letter))
            *end++ = letter;
    }
    fields->separators_at_end = 0;
    while (end > fields->line && is_filler(end[-1]))
        fields->separators_at_end += !is_blank(*--end);
    *end = '\0';
    fields_split(fields, suggested_separator(fields->line));
}

static struct span trimmed(struct span field)
{
    while (field.start < field.end && is_blank(*field.start))
        field.start++;
    while (field.start < field.end && is_blank(field.end[-1]))
        field.end--;
    return field;
}

static struct span unquoted(struct span field)
{
    field = trimmed(field);
    bool is_quoted = field.end - field.start >= 2 && *field.start == '"' && field.end[-1] == '"';
    return is_quoted ? trimmed((struct span){field.start + 1, field.end - 1}) : field;
}

void fields_split(struct fields *fields, char separator)
{
    fields->separator = separator;
    fields->count = 0;
    size_t filled = 0;
    for (const char *next = fields->line; *next;) {
        const char *start = next;
        for (bool quoted = false; *next; next++) {
            quoted ^= *next == '"';
            if (!quoted && (separator == ' ' ? is_blank(*next) : *next == separator))
                break;
        }
        struct span field = unquoted((struct span){start, next});
        if (separator != ' ' || next > start) {
            if (fields->count < MOST_FIELDS)
                fields->at[fields->count] = field;
            fields->count++;
        }
        filled = field.end > field.start ? fields->count : filled;
        next += *next != '\0';
    }
    fields->count = filled;
}

void fields_fill_up(struct fields *fields, size_t count)
{
    if (fields->separator == ' ' || fields->count + fields->separators_at_end < count)
        return;
    while (fields->count < count)
        fields->at[fields->count++] = (struct span){fields->line, fields->line};
}

bool field_looks_numeric(struct span field)
{
    const char *next = field.start;
    while (next < field.end && strchr("+-.", *next))
        next++;
    double number;
    return next < field.end && (isdigit((unsigned char)*next) || field_read(field, &number) ||
                                starts_spreadsheet_error(next, field.end));
}

bool field_read(struct span field, double *number)
{
    return number_read_whole(field.start, field.end, number);
}
