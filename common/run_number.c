#include "common/run_number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool run_number_in_name(const char *path, unsigned *run)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strncasecmp(name, "run", 3) == 0)
        name += 3 + (name[3] == '_' || name[3] == '-');
    char *end = NULL;
    unsigned long number = strtoul(name, &end, 10);
    if (!isdigit((unsigned char)*name) || (*end != '_' && *end != '.') || number > MAX_RUN)
        return false;
    *run = (unsigned)number;
    return true;
}

bool run_range_parse(const char *text, struct run_range *range)
{
    char *end = NULL;
    range->first = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != '-' || !isdigit((unsigned char)end[1]))
        return false;
    range->last = strtoll(end + 1, &end, 10);
    return !*end && range->first <= range->last;
}
