#include "jobs/cbmbatch/strings.h"

#include "common/compute/json.h"

#include <string.h>

const char *text_after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

bool text_starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !text_after(text, *starts))
        starts++;
    return *starts;
}

bool text_has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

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
    json_t *valid = json_from_text(text);
    char *copy = valid ? strdup(json_string_value(valid)) : NULL;
    json_decref(valid);
    return copy;
}
