#include "unpacker/stages/sts_hits/hit_tables.h"

#include "unpacker/core/text_layout.h"
#include "unpacker/stages/sts_hits/hits_rra.h"
#include "unpacker/stages/sts_hits/model.h"

/* The dumps have the order of the rows: where they lie, and then the time. */
static void lay_out(const struct table_spec *spec, int place_columns, struct text_layout *layout)
{
    for (int column = 1; *spec->columns[column].name; column++) {
        text_layout_add(layout, spec, column, NULL);
        if (column == place_columns)
            text_layout_add(layout, spec, 0, NULL);
    }
}

static void lay_out_clusters(const struct content *content, size_t table,
                             struct text_layout *layout)
{
    lay_out(&content->tables[table].spec, CLUSTER_SIDE, layout);
    layout->fields[CLUSTER_SIDE - 1].letters = "np";
}

static void lay_out_hits(const struct content *content, size_t table, struct text_layout *layout)
{
    lay_out(&content->tables[table].spec, HIT_MODULE, layout);
}

const struct table_spec cluster_table = {
    .name = "clusters",
    .kind = "clusters",
    .group = "/clusters",
    .prefix = "clusters_",
    .origin_step = EPOCH_NS,
    .rra = &cluster_rra_codec,
    .lay_out_text = lay_out_clusters,
    .columns =
        {
            [CLUSTER_TIME] = {.name = "time", .type = TYPE_U32},
            [CLUSTER_MODULE] = {.name = "module", .type = TYPE_U16, .role = ROLE_ADDRESS},
            [CLUSTER_SIDE] = {.name = "side", .type = TYPE_U8, .limit = SIDES},
            [CLUSTER_SIZE] = {.name = "size", .type = TYPE_U16, .limit = STRIPS + 1},
            [CLUSTER_CHARGE] = {.name = "charge", .type = TYPE_F32},
            [CLUSTER_POSITION] = {.name = "position", .type = TYPE_F32},
            [CLUSTER_POSITION_ERROR] = {.name = "position_error", .type = TYPE_F32},
            [CLUSTER_TIME_ERROR] = {.name = "time_error", .type = TYPE_F32},
        },
};

const struct table_spec hit_table = {
    .name = "hits",
    .kind = "hits",
    .group = "/hits",
    .prefix = "hits_",
    .origin_step = EPOCH_NS,
    .rra = &hit_rra_codec,
    .lay_out_text = lay_out_hits,
    .columns =
        {
            [HIT_TIME] = {.name = "time", .type = TYPE_U32},
            [HIT_MODULE] = {.name = "module", .type = TYPE_U16, .role = ROLE_ADDRESS},
            [HIT_FRONT] = {.name = "front", .type = TYPE_U32},
            [HIT_BACK] = {.name = "back", .type = TYPE_U32},
            [HIT_X] = {.name = "x", .type = TYPE_F32},
            [HIT_Y] = {.name = "y", .type = TYPE_F32},
            [HIT_Z] = {.name = "z", .type = TYPE_F32},
            [HIT_DX] = {.name = "dx", .type = TYPE_F32},
            [HIT_DY] = {.name = "dy", .type = TYPE_F32},
            [HIT_DXY] = {.name = "dxy", .type = TYPE_F32},
            [HIT_DU] = {.name = "du", .type = TYPE_F32},
            [HIT_DV] = {.name = "dv", .type = TYPE_F32},
            [HIT_TIME_ERROR] = {.name = "time_error", .type = TYPE_F32},
        },
};
