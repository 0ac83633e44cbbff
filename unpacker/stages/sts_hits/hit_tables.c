#include "unpacker/stages/sts_hits/hit_tables.h"

#include "unpacker/core/text_layout.h"
#include "unpacker/stages/sts_hits/hits_rra.h"
#include "unpacker/stages/sts_hits/model.h"

#include <math.h>

/* CbmRoot's last bits depend on its compiler, and on whether it runs on a GPU. */
static const double RELATIVE_TOLERANCE = 4e-6;
static const double STRIP_TOLERANCE = 2.5e-4, CM_TOLERANCE = 2e-5;

/* The dumps follow the order of the rows: the columns up to `place`, and then the time. So a column
 * behind `place` has its own number in the layout. */
static void lay_out(const struct table_spec *spec, int place, struct text_layout *layout)
{
    for (int column = 1; *spec->columns[column].name; column++) {
        struct text_field *field = text_layout_add(layout, spec, column, NULL);
        field->tolerance.relative = field->type == TYPE_F32 ? RELATIVE_TOLERANCE : 0;
        if (column == place)
            text_layout_add(layout, spec, 0, NULL);
    }
}

static void lay_out_clusters(const struct content *content, size_t table,
                             struct text_layout *layout)
{
    lay_out(&content->tables[table].spec, CLUSTER_SIDE, layout);
    layout->fields[CLUSTER_SIDE - 1].letters = "np";
    layout->fields[CLUSTER_POSITION].tolerance = (struct tolerance){.absolute = STRIP_TOLERANCE};
}

/* On several threads CbmRoot numbers clusters of equal time by chance, so `front` and `back` may be
 * anything. A hit of other clusters has another position. */
static void lay_out_hits(const struct content *content, size_t table, struct text_layout *layout)
{
    lay_out(&content->tables[table].spec, HIT_MODULE, layout);
    for (size_t field = HIT_FRONT; field <= HIT_Z; field++)
        layout->fields[field].tolerance =
            (struct tolerance){.absolute = field <= HIT_BACK ? INFINITY : CM_TOLERANCE};
    layout->fields[HIT_DXY].tolerance.is_covariance = true;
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
