#include "tests/unit/unpacker/support/random_events.h"

#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/pipeline/producers.h"

#include <stdlib.h>

enum {
    ADDRESSES = 16
};

static struct selector_marks marks;

static void require(int status)
{
    if (status < 0)
        abort();
}

int32_t event_trial_station(uint32_t address)
{
    static const int32_t by_module[] = {7, -3, 0, 7};
    return by_module[(address >> 4) % 4];
}

/* They come in bursts. Some tables end in times so large that doubles round them. */
static void make_digis(struct table *digis, struct random *random, uint32_t count)
{
    const enum column_type type = digis->spec->columns[0].type;
    const uint32_t gap = 2U << random_below(random, 9), wrap = random_below(random, 4 * count + 1);
    struct error error;
    require(table_reserve(digis, count, &error));
    uint64_t time = 0;
    for (; digis->rows < count; digis->rows++) {
        time += random_below(random, random_below(random, 6) ? 4 : gap);
        time += type != TYPE_U32 && digis->rows == wrap ? UINT64_C(0xff) << 56 : 0;
        if (type == TYPE_F64)
            ((double *)digis->columns[0])[digis->rows] = (double)time * 0.9 - 3;
        else
            set_item_bits(digis->columns[0], type, digis->rows, time);
        for (size_t i = 1; *digis->spec->columns[i].name; i++)
            set_item_bits(digis->columns[i], digis->spec->columns[i].type, digis->rows,
                          random_below(random, digis->spec->columns[i].role == ROLE_ADDRESS
                                                   ? ADDRESSES
                                                   : MODULE_CHANNELS));
    }
}

void event_trial_start(struct event_trial *trial, struct random *random, uint32_t most_digis)
{
    static struct tof_stations stations;
    struct content *content = &trial->content;
    struct error error;
    uint32_t addresses[ADDRESSES]; /* as TOF's: four modules of two strips with two sides */
    for (uint32_t i = 0; i < ADDRESSES; i++) {
        addresses[i] = i / 4 << 21 | i % 4 << 4;
        stations.of[0][i % 4][0] = event_trial_station(addresses[i]);
    }
    for (size_t i = 0; i <= EVENT_RICH; i++) {
        if (random_below(random, 12) == 0)
            continue;
        const size_t table = content_add(content, table_spec_named(event_detector_names[i]));
        require(content_set_addresses(content, table, addresses, ADDRESSES, &error));
        trial->whole[table].spec = &content->tables[table].spec;
        make_digis(&trial->whole[table], random, random_below(random, most_digis + 1));
    }
    require(events_start(&trial->settings, content, &stations, &error));
    trial->expected.spec = &content->tables[content->table_count - 1].spec;
    struct event_search search = {&trial->settings, trial->whole,     0, 1,
                                  &marks,           &trial->expected, 0};
    if (events_can_trigger(&trial->settings))
        require(reference_find_events(&search, &error));
    trial->triggers = search.triggers;
}

bool event_trial_agrees(const struct event_trial *trial, size_t piece_count)
{
    struct table found = {.spec = trial->expected.spec};
    struct event_search search = {&trial->settings, trial->whole, 0, piece_count,
                                  &marks,           &found,       0};
    struct error error;
    for (; events_can_trigger(&trial->settings) && search.piece < piece_count; search.piece++)
        require(search_find_events(&search, &error));
    bool agrees = search.triggers == trial->triggers && found.rows == trial->expected.rows;
    for (size_t i = 0; agrees && found.rows > 0 && *found.spec->columns[i].name; i++)
        agrees = memcmp(found.columns[i], trial->expected.columns[i],
                        found.rows * type_size(found.spec->columns[i].type)) == 0;
    table_free(&found);
    return agrees;
}

void event_trial_free(struct event_trial *trial)
{
    events_producer.close(&trial->settings);
    for (size_t i = 0; i < MAX_TABLES; i++)
        table_free(&trial->whole[i]);
    table_free(&trial->expected);
    content_free(&trial->content);
}
