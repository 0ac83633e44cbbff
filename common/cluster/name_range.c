#include "common/cluster/name_range.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum {
    MOST_DIGITS = 9
};

struct expansion {
    const char *end; /* of the pattern at hand */
    char name[LONGEST_RANGE_NAME + MOST_DIGITS + 1];
    size_t limit;
    struct path_list *names;
    struct error *error;
};

/* Returns the count of digits, or 0 if there is no usable number. */
static int read_number(const char **text, unsigned long *number)
{
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS)
        return 0;
    *number = strtoul(*text, NULL, 10);
    *text += digits;
    return (int)digits;
}

static int expand(struct expansion *expansion, const char *pattern, size_t length);

/* Each bracket lengthens the name, so the limit on that bounds the recursion. */
static int expand_bracket(struct expansion *expansion, const char *inside, size_t length)
{
    const char *close = memchr(inside, ']', (size_t)(expansion->end - inside));
    if (!close)
        return error_set(expansion->error, ERROR_USAGE, "a [ is not closed");
    for (const char *at = inside; at <= close; at++) {
        unsigned long first = 0, last;
        at += strspn(at, BLANKS);
        int width = read_number(&at, &first);
        last = first;
        if (width && *at == '-' && (at++, !read_number(&at, &last)))
            width = 0;
        at += strspn(at, BLANKS);
        if (!width || (at != close && *at != ','))
            return error_set(expansion->error, ERROR_USAGE,
                             "brackets hold numbers and spans, as in [0-47] or [1,5-7]");
        if (last < first)
            return error_set(expansion->error, ERROR_USAGE, "the span %lu-%lu runs backwards",
                             first, last);
        for (unsigned long number = first; number <= last; number++) {
            int added = snprintf(expansion->name + length, MOST_DIGITS + 1, "%0*lu", width, number);
            if (expand(expansion, close + 1, length + (size_t)added) < 0)
                return -1;
        }
    }
    return 0;
}

/* `length` bytes of the name are in place. */
static int expand(struct expansion *expansion, const char *pattern, size_t length)
{
    for (; length <= LONGEST_RANGE_NAME && pattern < expansion->end; pattern++) {
        if (*pattern == '[')
            return expand_bracket(expansion, pattern + 1, length);
        if (*pattern == ']')
            return error_set(expansion->error, ERROR_USAGE, "a ] has no [");
        expansion->name[length++] = *pattern;
    }
    if (length == 0)
        return error_set(expansion->error, ERROR_USAGE, "a name is empty");
    if (length > LONGEST_RANGE_NAME)
        return error_set(expansion->error, ERROR_USAGE, "a name is longer than %d bytes",
                         LONGEST_RANGE_NAME);
    if (expansion->names->count >= expansion->limit)
        return error_set(expansion->error, ERROR_USAGE, "more than %zu names", expansion->limit);
    expansion->name[length] = '\0';
    return path_list_add(expansion->names, expansion->name, expansion->error);
}

static const char *next_comma(const char *at)
{
    for (bool in_bracket = false; *at && (in_bracket || *at != ','); at++)
        if (*at == '[' || *at == ']')
            in_bracket = *at == '[';
    return at;
}

int name_range_expand(const char *list, size_t limit, struct path_list *names, struct error *error)
{
    struct expansion expansion = {.limit = limit, .names = names, .error = error};
    for (const char *at = list;;) {
        at += strspn(at, BLANKS);
        const char *comma = next_comma(at);
        for (expansion.end = comma; expansion.end > at && strchr(BLANKS, expansion.end[-1]);)
            expansion.end--;
        if (expand(&expansion, at, 0) < 0)
            return error_prefix(error, "'%.100s'", list);
        if (!*comma)
            return 0;
        at = comma + 1;
    }
}
