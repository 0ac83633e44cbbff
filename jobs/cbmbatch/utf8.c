#include "jobs/cbmbatch/utf8.h"

#include <jansson.h>
#include <string.h>

bool text_is_utf8(const char *text)
{
    json_t *checked = json_string(text);
    bool valid = checked != NULL;
    json_decref(checked);
    return valid;
}

bool text_has_controls(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\177')
            return true;
    return false;
}

char *text_as_utf8(const char *text)
{
    char *copy = strdup(text);
    if (copy && !text_is_utf8(copy))
        for (char *next = copy; *next; next++)
            if ((unsigned char)*next >= 0x80)
                *next = '?';
    return copy;
}
