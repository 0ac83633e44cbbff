#include "unpacker/core/name_list.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS ",; \t"

void name_list_add(struct name_list *list, const char *name)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used > 0 ? "," : "", name);
}

static bool word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

bool name_list_parse(const char *text, const char *const *names, uint32_t *chosen)
{
    *chosen = 0;
    while (*(text += strspn(text, SEPARATORS))) {
        size_t length = strcspn(text, SEPARATORS);
        uint32_t found = 0;
        for (size_t i = 0; names[i]; i++)
            if (word_is(text, length, names[i]) || word_is(text, length, "all"))
                found |= UINT32_C(1) << i;
        if (!found)
            return false;
        *chosen |= found;
        text += length;
    }
    return *chosen != 0;
}
