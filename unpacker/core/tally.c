#include "unpacker/core/tally.h"

#include "common/compute/json.h"

#include <stdlib.h>

struct tally *tallies_add(struct tallies *tallies, const struct producer *producer,
                          const uint16_t *equipment, size_t link_count, struct error *error)
{
    struct tally *tally = &tallies->of[tallies->count++];
    *tally = (struct tally){.producer = producer,
                            .equipment = calloc(link_count + 1, sizeof *tally->equipment),
                            .links = calloc(link_count + 1, sizeof *tally->links)};
    if (!tally->equipment || !tally->links) {
        (void)error_no_memory(error);
        return NULL;
    }
    for (; tally->link_count < link_count; tally->link_count++)
        tally->equipment[tally->link_count] = equipment[tally->link_count];
    return tally;
}

const struct tally *tallies_find(const struct tallies *tallies, const struct producer *producer)
{
    for (size_t i = 0; i < tallies->count; i++)
        if (tallies->of[i].producer == producer)
            return &tallies->of[i];
    return NULL;
}

struct counter_name counter_name(const struct producer *producer, size_t counter)
{
    struct counter_name name;
    snprintf(name.text, sizeof name.text, "%s%s", producer->prefix,
             producer->counters[counter].name);
    return name;
}

void tallies_to_json(const struct tallies *tallies, json_t *object)
{
    json_object_set_new(object, "timeslices", json_from_unsigned(tallies->timeslices));
    for (const struct tally *tally = tallies->of; tally < tallies->of + tallies->count; tally++)
        for (size_t i = 0; tally->producer->counters[i].name; i++)
            json_object_set_new(object, counter_name(tally->producer, i).text,
                                json_from_unsigned(tally->total.of[i]));
}

void tallies_free(struct tallies *tallies)
{
    for (size_t i = 0; i < tallies->count; i++) {
        free(tallies->of[i].equipment);
        free(tallies->of[i].links);
    }
    tallies->count = 0;
}
