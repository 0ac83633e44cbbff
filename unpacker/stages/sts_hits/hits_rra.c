#include "unpacker/stages/sts_hits/hits_rra.h"

#include "unpacker/stages/sts_hits/hit_tables.h"
#include "unpacker/stages/sts_hits/model.h"

struct __attribute__((packed, may_alias)) packed_cluster {
    float charge;
    uint32_t size;
    float position, position_error;
    uint32_t time;
    float time_error;
};

struct __attribute__((packed, may_alias)) packed_hit {
    float x, y, z;
    uint32_t time;
    float dx, dy, dxy, time_error, du, dv;
    uint32_t front, back;
};

static int encode_clusters(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                           struct error *error)
{
    (void)addresses, (void)error;
    const struct cluster_columns from = cluster_columns(table);
    struct packed_cluster *to = (struct packed_cluster *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        to[i] = (struct packed_cluster){from.charge[i],         from.size[i], from.position[i],
                                        from.position_error[i], from.time[i], from.time_error[i]};
    return 0;
}

static bool decode_clusters(const struct rra_elements *elements, const struct table *rows)
{
    const struct cluster_columns to = cluster_columns(rows);
    const struct packed_cluster *from = (const struct packed_cluster *)elements->bytes;
    bool is_possible = elements->partition_count % SIDES == 0;
    for (size_t i = 0; i < elements->count; i++) {
        is_possible &= from[i].size >= 1 && from[i].size <= STRIPS;
        to.time[i] = from[i].time;
        to.side[i] = elements->partition < elements->partition_count / SIDES ? FRONT : BACK;
        to.size[i] = (uint16_t)from[i].size;
        to.charge[i] = from[i].charge;
        to.position[i] = from[i].position;
        to.position_error[i] = from[i].position_error;
        to.time_error[i] = from[i].time_error;
    }
    return is_possible;
}

static size_t side_of(const struct table *table, size_t row)
{
    return cluster_columns(table).side[row];
}

static int encode_hits(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                       struct error *error)
{
    (void)addresses, (void)error;
    const struct hit_columns from = hit_columns(table);
    struct packed_hit *to = (struct packed_hit *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        to[i] = (struct packed_hit){from.x[i],  from.y[i],  from.z[i],     from.time[i],
                                    from.dx[i], from.dy[i], from.dxy[i],   from.time_error[i],
                                    from.du[i], from.dv[i], from.front[i], from.back[i]};
    return 0;
}

static bool decode_hits(const struct rra_elements *elements, const struct table *rows)
{
    const struct hit_columns to = hit_columns(rows);
    const struct packed_hit *from = (const struct packed_hit *)elements->bytes;
    for (size_t i = 0; i < elements->count; i++) {
        to.time[i] = from[i].time;
        to.front[i] = from[i].front;
        to.back[i] = from[i].back;
        to.x[i] = from[i].x;
        to.y[i] = from[i].y;
        to.z[i] = from[i].z;
        to.dx[i] = from[i].dx;
        to.dy[i] = from[i].dy;
        to.dxy[i] = from[i].dxy;
        to.du[i] = from[i].du;
        to.dv[i] = from[i].dv;
        to.time_error[i] = from[i].time_error;
    }
    return true;
}

const struct rra_codec cluster_rra_codec = {.list = RRA_CLUSTERS,
                                            .encode = encode_clusters,
                                            .decode = decode_clusters,
                                            .rounds = SIDES,
                                            .round_of = side_of};

const struct rra_codec hit_rra_codec = {.list = RRA_HITS,
                                        .encode = encode_hits,
                                        .decode = decode_hits,
                                        .rounds = 1,
                                        .finish_record = restore_hit_order};
