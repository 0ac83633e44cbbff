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
