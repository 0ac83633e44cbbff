#include "unpacker/formats/rra/rra_layout.h"

const struct rra_list_spec rra_lists[RRA_ALL_LISTS] = {
    [RRA_BMON] = {"BMON digis", 16, RRA_BARE, false},
    [RRA_STS] = {"STS digis", 8, RRA_BARE, false},
    [RRA_MUCH] = {"MUCH digis", 15, RRA_BARE, false},
    [RRA_TRD2D] = {"TRD2D digis", 16, RRA_BARE, false},
    [RRA_TRD] = {"TRD digis", 16, RRA_BARE, true},
    [RRA_TOF] = {"TOF digis", 20, RRA_BARE, false},
    [RRA_RICH] = {"RICH digis", 20, RRA_BARE, false},
    [RRA_EVENTS] = {"digi events", 0, RRA_BARE, false},
    [RRA_CLUSTERS] = {"STS clusters", 24, RRA_PARTITIONED, false},
    [RRA_HITS] = {"STS hits", 48, RRA_PARTITIONED, false},
    {"TOF hits", 0, RRA_PARTITIONED, false},
    {"TRD hits", 0, RRA_PARTITIONED, false},
    {"tracks", 0, RRA_NAMED, false},
    {"STS hit lists of tracks", 0, RRA_NAMED, false},
    {"TOF hit lists of tracks", 0, RRA_NAMED, true},
    [RRA_PSD] = {"PSD digis", 0, RRA_BARE, false},
    [RRA_FSD] = {"FSD digis", 0, RRA_BARE, false},
};

const int rra_event_lists[RRA_EVENT_LISTS] = {RRA_BMON, RRA_STS, RRA_MUCH, RRA_TRD, RRA_TRD2D,
                                              RRA_TOF,  RRA_PSD, RRA_FSD,  RRA_RICH};

void rra_find_tables(const struct content *content, int tables[RRA_ALL_LISTS])
{
    for (int list = 0; list < RRA_ALL_LISTS; list++)
        tables[list] = NO_TABLE;
    for (size_t table = 0; table < content->table_count; table++) {
        const struct rra_codec *codec = content->tables[table].spec.rra;
        if (codec && (!codec->applies || codec->applies(content)))
            tables[codec->list] = (int)table;
    }
}

int rra_find_range(const struct table_spec *spec, int target)
{
    for (int column = 0; *spec->columns[column].name; column++)
        if (spec->columns[column].role == ROLE_FIRST_ROW &&
            (int)spec->columns[column].target == target)
            return column;
    return -1;
}
