#include "unpacker/pipeline/producers.h"

#include "unpacker/detectors/detectors.h"
#include "unpacker/stages/stages.h"

#include <strings.h>

const struct producer *producer_at(size_t index)
{
    for (const struct producer *const *detector = detectors; *detector; detector++, index--)
        if (index == 0)
            return *detector;
    for (const struct producer *const *stage = stages; *stage; stage++, index--)
        if (index == 0)
            return *stage;
    return NULL;
}

const struct producer *producer_named(const char *name)
{
    const struct producer *producer = NULL;
    for (size_t i = 0; (producer = producer_at(i)) && strcasecmp(producer->name, name) != 0;)
        i++;
    return producer;
}

const struct table_spec *table_spec_named(const char *name)
{
    const struct producer *producer = NULL;
    for (size_t i = 0; (producer = producer_at(i)); i++)
        for (const struct table_spec *const *spec = producer->tables; *spec; spec++)
            if (strcasecmp((*spec)->name, name) == 0)
                return *spec;
    return NULL;
}

int detectors_parse(producer_set *chosen, const char *text, struct error *error)
{
    const char *names[MAX_PRODUCERS + 1] = {0};
    for (size_t i = 0; detectors[i]; i++)
        names[i] = detectors[i]->name;
    if (name_list_parse(text ? text : names[0], names, chosen))
        return 0;
    return error_set(error, ERROR_USAGE, "--detectors needs all, or some of %s, not '%s'",
                     detectors_text(~(producer_set)0).text, text);
}

struct name_list detectors_text(producer_set chosen)
{
    struct name_list list = {""};
    for (size_t i = 0; detectors[i]; i++)
        if (chosen >> i & 1)
            name_list_add(&list, detectors[i]->name);
    return list;
}

struct system_set detectors_systems(producer_set chosen)
{
    struct system_set systems = {0};
    for (size_t i = 0; detectors[i]; i++)
        if (chosen >> i & 1)
            system_set_add(&systems, detectors[i]->detector->system);
    return systems;
}
