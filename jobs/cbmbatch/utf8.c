#include "jobs/cbmbatch/utf8.h"

#include "common/compute/json.h"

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
    json_t *valid = json_from_text(text);
    char *copy = valid ? strdup(json_string_value(valid)) : NULL;
    json_decref(valid);
    return copy;
}
