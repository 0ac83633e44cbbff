#include "common/compute/table_row.h"

#include "common/compute/number_text.h"

#include <ctype.h>
#include <strings.h>

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool is_filler(char letter)
{
    return is_blank(letter) || letter == ',' || letter == ';';
}

static struct span without_leading_fillers(struct span line)
{
    for (;;) {
        if (line.start < line.end && (is_filler(*line.start) || *line.start == '"'))
            line.start++;
        else if (span_size(line) >= 2 && memcmp(line.start, "\u00a0", 2) == 0)
            line.start += 2;
        else
            return line;
    }
}

/* #N/A, #DIV/0! and #NAME? look like comments, but stand for a number. */
static bool starts_spreadsheet_error(struct span text)
{
    if (text.start == text.end || *text.start != '#')
        return false;
    struct span word = {text.start + 1, text.start + 1};
    while (word.end < text.end && (isupper((unsigned char)*word.end) || strchr("/0", *word.end)))
        word.end++;
    bool exclaims = word.end < text.end && (*word.end == '!' || *word.end == '?');
    return (exclaims && span_size(word) > 0) || span_is(word, "N/A") || span_is(word, "NV");
}

static bool starts_comment(struct span text)
{
    if (*text.start == '#')
        return !starts_spreadsheet_error(text);
    return *text.start == '/' && span_size(text) >= 2 && text.start[1] == '/';
}

bool line_has_content(struct span line)
{
    line = without_leading_fillers(line);
    return line.start < line.end && !starts_comment(line) && *line.start != '%' &&
           *line.start != '!';
}

struct span line_comment(struct span line)
{
    line = without_leading_fillers(line);
    while (line.start < line.end && strchr("#/%! \t", *line.start))
        line.start++;
    return line;
}

static char *find_comment(char *text, char *end)
{
    bool is_quoted = false;
    for (char *at = text; *(at += strcspn(at, "\"#/")); at++) {
        is_quoted ^= *at == '"';
        bool goes_on = at > text && (isalpha((unsigned char)at[-1]) || at[-1] == ':');
        if (!is_quoted && !goes_on && starts_comment((struct span){at, end}))
            return at;
    }
    return end;
}

static struct span trimmed(struct span text)
{
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Commas are decimal marks, not separators, where blanks divide the line and each comma stands
 * between two digits. */
static char suggested_separator(struct span text)
{
    text = trimmed(text);
    bool is_quoted = false, has_blank = false, has_comma = false, has_loose_comma = false;
    for (const char *at = text.start; at < text.end; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted)
            continue;
        if (*at == ';')
            return ';';
        has_blank |= is_blank(*at);
        has_comma |= *at == ',';
        has_loose_comma |= *at == ',' && (at == text.start || !isdigit((unsigned char)at[-1]) ||
                                          !isdigit((unsigned char)at[1]));
    }
    return has_loose_comma || (has_comma && !has_blank) ? ',' : ' ';
}

void table_row_take(struct table_row *row, struct span line, char separator)
{
    char *end = text_copy_plain(row->text, line);
    *end = '\0';
    end = find_comment(row->text, end);
    *end = '\0';
    if (separator == ANY_SEPARATOR) {
        /* Separators at the end say nothing, and in a line that blanks divide they are no cells. */
        char *filled = end;
        while (filled > row->text && is_filler(filled[-1]))
            filled--;
        separator = suggested_separator((struct span){row->text, filled});
        if (separator == ' ')
            *filled = '\0';
    }
    table_row_split(row, separator);
}

static struct span unquoted(struct span cell)
{
    cell = trimmed(cell);
    bool is_quoted = span_size(cell) >= 2 && *cell.start == '"' && cell.end[-1] == '"';
    return is_quoted ? trimmed((struct span){cell.start + 1, cell.end - 1}) : cell;
}

/* Blanks, quotes and the text's end all come before '#'. Most cells have none of them. */
static bool is_ordinary(char letter, char separator)
{
    return letter >= '#' && letter != separator;
}

static bool ends_cell(char letter, char separator)
{
    return letter == separator || letter == '\0' || (separator == ' ' && letter == '\t');
}

/* Leaves `*next` at the separator, or at the text's end. */
static struct span take_cell(const char **next, char separator)
{
    struct span cell = {*next, *next};
    while (is_ordinary(*cell.end, separator))
        cell.end++;
    bool is_bare = ends_cell(*cell.end, separator);
    for (bool is_quoted = false;
         !is_bare && *cell.end && (is_quoted || !ends_cell(*cell.end, separator)); cell.end++)
        is_quoted ^= *cell.end == '"';
    *next = cell.end;
    return is_bare ? cell : unquoted(cell);
}

void table_row_split(struct table_row *row, char separator)
{
    size_t count = 0, filled = 0;
    const char *next = row->text;
    do {
        if (separator == ' ' && ends_cell(*next, separator))
            continue;
        struct span cell = take_cell(&next, separator);
        if (count < MOST_CELLS)
            row->cells[count] = cell;
        count++;
        filled = cell.end > cell.start ? count : filled;
    } while (*next++);
    row->separator = separator;
    row->count = filled;
    row->count_with_empty = count;
}

void table_row_fill_up(struct table_row *row, size_t count)
{
    if (row->count < count && count <= row->count_with_empty)
        row->count = count;
}

bool span_is(struct span span, const char *word)
{
    return span_size(span) == strlen(word) && strncasecmp(span.start, word, span_size(span)) == 0;
}

bool span_is_any(struct span span, const char *const *words)
{
    while (*words && !span_is(span, *words))
        words++;
    return *words != NULL;
}

bool cell_looks_numeric(struct span cell)
{
    static const char *const missing[] = {"NA",      "N/A", "<NA>", "null", "None", "nil",
                                          "missing", "\\N", "-",    "?",    NULL};
    if (span_is_any(cell, missing) || starts_spreadsheet_error(cell))
        return true;
    const char *first = cell.start;
    while (first < cell.end && strchr("+-.", *first))
        first++;
    double number;
    return first < cell.end && (isdigit((unsigned char)*first) || cell_read_number(cell, &number));
}

bool cell_read_number(struct span cell, double *number)
{
    return number_read_whole(cell.start, cell.end, number);
}

struct shown_cell cell_show(struct span cell)
{
    struct shown_cell shown = {""};
    for (size_t i = 0; i < sizeof shown.text - 1 && i < span_size(cell); i++)
        shown.text[i] = (char)(isprint((unsigned char)cell.start[i]) ? cell.start[i] : '?');
    return shown;
}
