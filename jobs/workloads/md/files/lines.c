#include "jobs/workloads/md/files/lines.h"

#include "common/compute/number_text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"
#define SEPARATORS_BUT_COMMA " \t;\""

static void blank_out(char *text, const char *unwanted)
{
    while ((text = strstr(text, unwanted)))
        for (size_t i = 0; unwanted[i]; i++)
            *text++ = ' ';
}

int lines_next(struct lines *lines, struct error *error)
{
    struct span line;
    int status = line_reader_next(&lines->reader, &line, error);
    if (status <= 0)
        return status;
    size_t length = (size_t)(line.end - line.start);
    if (memchr(line.start, '\0', length)) {
        error_set(error, ERROR_DAMAGED, "the line holds zero bytes");
        return lines_blame(lines, error);
    }
    memcpy(lines->text, line.start, length);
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
    /* Outside a line, nothing tells a decimal comma from one that groups thousands. */
    return !strchr(text, ',') && number_read_whole(text, strchr(text, '\0'), number) &&
           isfinite(*number);
}
