#include "common/compute/json.h"

#include <stdlib.h>
#include <string.h>

json_t *json_from_text(const char *text)
{
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);
    if (!ascii)
        return value;
    for (char *letter = ascii; *letter; letter++)
        if ((unsigned char)*letter > 127)
            *letter = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *json_from_unsigned(uint64_t number)
{
    return number <= INT64_MAX ? json_integer((json_int_t)number) : json_real((double)number);
}
