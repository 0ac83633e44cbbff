#include "unpacker/stages/events/tof_stations.h"

#include "unpacker/parameters/yaml_tree.h"

#include <inttypes.h>

enum {
    BEAM_MONITOR_TYPE = 5 /* takes no part in tracking */
};

const struct file_spec tof_stations_file = {
    .option = "tof-hitfinder",
    .in_folder = {{0, "TofHitfinderPar_mcbm2022.yaml"},
                  {2724, "TofHitfinderPar_mcbm2024.yaml"},
                  {2918, "mcbm2024_05/TofHitfinderPar.yaml"},
                  {3400, "mcbm2025_02/TofHitfinderPar.yaml"}},
    .remedy = "minLayers of TOF needs the stations in a TofHitfinderPar*.yaml; name it with "
              "--tof-hitfinder",
};

/* Each has an item for each type. */
struct lists {
    struct node module_counts, counter_counts, counters;
};

static int read_station(struct node map, int32_t *station, struct error *error)
{
    static const struct field fields[] = {
        {.key = "trackingStationId", .type = VALUE_I32}, IGNORED_FIELD("*"), {0}};
    return node_read_fields(map, "a counter", fields, station, error);
}

static int read_type(struct tof_stations *stations, const struct lists *lists, size_t type,
                     struct error *error)
{
    static const struct quantity count = {"a count", 0, INT32_MAX};
    int64_t modules = 0, counters = 0;
    if (node_integer(node_item(lists->module_counts, type), count, &modules, error) < 0 ||
        node_integer(node_item(lists->counter_counts, type), count, &counters, error) < 0)
        return -1;
    if (modules == 0 || counters == 0)
        return 0;
    if (type >= lists->counters.count)
        return node_error(lists->counters, error, "rpcs has no list for type %zu", type);
    const struct node list = node_item(lists->counters, type);
    if (node_expect_list(list, "an item of rpcs", error) < 0)
        return -1;
    if ((int64_t)list.count < modules * counters)
        return node_error(list, error,
                          "rpcs has %zu counters of type %zu, but NbSm and NbRpc make %" PRId64,
                          list.count, type, modules * counters);
    for (int64_t module = 0; type != BEAM_MONITOR_TYPE && module < modules; module++)
        for (int64_t counter = 0; module < TOF_MODULES && counter < counters; counter++)
            if (counter < TOF_COUNTERS &&
                read_station(node_item(list, (size_t)(module * counters + counter)),
                             &stations->of[type][module][counter], error) < 0)
                return -1;
    return 0;
}

static int read_root(struct tof_stations *stations, struct node root, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct lists, module_counts, "NbSm"),
        FIELD(struct lists, counter_counts, "NbRpc"),
        FIELD(struct lists, counters, "rpcs"),
        IGNORED_FIELD("*"),
        {0},
    };
    struct lists lists;
    if (node_read_fields(root, "the file of the TOF hit finder", fields, &lists, error) < 0 ||
        node_expect_list(lists.module_counts, "NbSm", error) < 0 ||
        node_expect_list(lists.counter_counts, "NbRpc", error) < 0 ||
        node_expect_list(lists.counters, "rpcs", error) < 0)
        return -1;
    if (lists.counter_counts.count < lists.module_counts.count)
        return node_error(lists.counter_counts, error, "NbRpc is shorter than NbSm");
    for (size_t type = 0; type < lists.module_counts.count && type < TOF_TYPES; type++)
        if (read_type(stations, &lists, type, error) < 0)
            return -1;
    return 0;
}

int tof_stations_read(struct tof_stations *stations, struct parameter_file *file,
                      struct error *error)
{
    memset(stations, NO_STATION, sizeof *stations);
    struct tree tree;
    int status = tree_load(&tree, file, error);
    if (status == 0)
        status = read_root(stations, tree.root, error);
    tree_free(&tree);
    return status;
}
