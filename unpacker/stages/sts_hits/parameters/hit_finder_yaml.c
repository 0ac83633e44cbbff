/* CbmRoot's StsHitfinder.yaml, with the ASICs and the sensors, and the cuts in its RecoParams.yaml.
 */
#include "unpacker/stages/sts_hits/parameters/parameters.h"

#include "unpacker/core/table.h"
#include "unpacker/parameters/yaml_tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_TIME = 10000, /* ns */
    STEEPEST_ANGLE = 85,  /* degrees */
    MOST_TURNS = 16,      /* of a strip around its sensor */
    ADDRESS_BASE = 0x10000002,
    ADDRESS_SHIFT = 4,
    ADDRESS_VALUES = 1 << 17,
};

struct top_level {
    struct node asic, modules;
    int64_t channels;
};

struct module {
    uint32_t address;
    struct sensor_parameters sensor;
    struct node placement;
};

struct placement {
    struct node rotation, translation;
};

static int expect_positive(struct node map, const char *key, float value, struct error *error)
{
    return value > 0 ? 0 : node_error(node_find(map, key), error, "%s must be above 0", key);
}

static int read_asic(struct node node, struct asic_parameters *asic, struct error *error)
{
    static const struct quantity count = {"a number of ADC values", 1, INT32_MAX};
    static const struct quantity charge = {"a charge", 0, INT64_MAX};
    static const struct quantity time = {"a time resolution", 0, LONGEST_TIME};
    struct values {
        struct asic_parameters used;
        float dead_time, zero_noise_rate;
    } values;
    static const struct field fields[] = {
        FIELD(struct values, used.adc_count, "nAdc", .quantity = &count),
        FIELD(struct values, used.dynamic_range, "dynamicRange"),
        FIELD(struct values, used.threshold, "threshold", .quantity = &charge),
        FIELD(struct values, used.time_resolution, "timeResolution", .quantity = &time),
        FIELD(struct values, used.noise, "noise"),
        FIELD(struct values, dead_time, "deadTime"),
        FIELD(struct values, zero_noise_rate, "zeroNoiseRate"),
        {0},
    };
    if (node_read_fields(node, "asic", fields, &values, error) < 0 ||
        expect_positive(node, "dynamicRange", values.used.dynamic_range, error) < 0)
        return -1;
    *asic = values.used;
    return expect_positive(node, "timeResolution", asic->time_resolution, error);
}

static int read_module(struct node node, struct module *module, struct error *error)
{
    static const struct quantity angle = {"an angle", -STEEPEST_ANGLE, STEEPEST_ANGLE};
    static const struct field fields[] = {
        FIELD(struct module, address, "address"),
        FIELD(struct module, sensor.height, "dY"),
        FIELD(struct module, sensor.pitch, "pitch"),
        FIELD(struct module, sensor.stereo_angle[FRONT], "stereoF", .quantity = &angle),
        FIELD(struct module, sensor.stereo_angle[BACK], "stereoB", .quantity = &angle),
        FIELD(struct module, sensor.lorentz_shift[FRONT], "lorentzF"),
        FIELD(struct module, sensor.lorentz_shift[BACK], "lorentzB"),
        FIELD(struct module, placement, "localToGlobal"),
        {0},
    };
    static const struct field placement_fields[] = {
        FIELD(struct placement, rotation, "rotation"),
        FIELD(struct placement, translation, "translation"),
        {0},
    };
    struct sensor_parameters *sensor = &module->sensor;
    struct placement lists;
    if (node_read_fields(node, "a module", fields, module, error) < 0 ||
        expect_positive(node, "dY", sensor->height, error) < 0 ||
        expect_positive(node, "pitch", sensor->pitch, error) < 0 ||
        node_read_fields(module->placement, "localToGlobal", placement_fields, &lists, error) < 0 ||
        node_read_array(lists.rotation, "rotation", NULL, sensor->rotation, 9, error) < 0)
        return -1;
    return node_read_array(lists.translation, "translation", NULL, sensor->translation, 3, error);
}

/* `seen` has a flag for each possible address. */
static int check_address(struct node node, uint32_t address, bool *seen, struct error *error)
{
    uint32_t number = (address - ADDRESS_BASE) >> ADDRESS_SHIFT;
    if (number >= ADDRESS_VALUES || ADDRESS_BASE + (number << ADDRESS_SHIFT) != address)
        return node_error(node, error,
                          "0x%08" PRIx32 " is no module's address: those lie from 0x10000002 to "
                          "0x101ffff2, and end in 2",
                          address);
    if (seen[number])
        return node_error(node, error, "the module 0x%08" PRIx32 " is listed twice", address);
    seen[number] = true;
    return 0;
}

static int check_sensor(struct node node, const struct sensor *sensor, struct error *error)
{
    float turns_width = MOST_TURNS * sensor->width;
    if (!isfinite(2 * turns_width))
        return node_error(node_find(node, "pitch"), error, "the pitch is too large");
    for (int side = 0; side < SIDES; side++)
        if (fabsf(sensor->height * sensor->tangent[side]) > turns_width)
            return node_error(node, error,
                              "with this dY, pitch and %s a strip would cross the sensor more "
                              "than %d times",
                              side == FRONT ? "stereoF" : "stereoB", MOST_TURNS);
    return 0;
}

static int read_modules(struct hit_parameters *parameters, struct node list, bool *seen,
                        struct error *error)
{
    if (node_expect_items(list, "modules", 1, MAX_ADDRESSES, error) < 0)
        return -1;
    parameters->addresses = calloc(list.count, sizeof *parameters->addresses);
    parameters->sensors = calloc(list.count, sizeof *parameters->sensors);
    if (!parameters->addresses || !parameters->sensors || !seen)
        return error_no_memory(error);
    for (size_t i = 0; i < list.count; i++) {
        struct node node = node_item(list, i);
        struct module module;
        if (read_module(node, &module, error) < 0 ||
            check_address(node_find(node, "address"), module.address, seen, error) < 0)
            return -1;
        parameters->addresses[i] = module.address;
        parameters->sensors[i] = derive_sensor(&module.sensor);
        if (check_sensor(node, &parameters->sensors[i], error) < 0)
            return -1;
    }
    parameters->sensor_count = list.count;
    return 0;
}

static int read_document(struct hit_parameters *parameters, const struct tree *tree, bool *seen,
                         struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct top_level, asic, "asic"),
        FIELD(struct top_level, channels, "nChannels"),
        FIELD(struct top_level, modules, "modules"),
        {0},
    };
    struct top_level top;
    if (node_read_fields(tree->root, "a hit finder file", fields, &top, error) < 0)
        return error_remedy(error, "--hitfinder takes a whole StsHitfinder.yaml");
    if (top.channels != MODULE_CHANNELS)
        return node_error(node_find(tree->root, "nChannels"), error, "nChannels must be %d",
                          MODULE_CHANNELS);
    if (read_asic(top.asic, &parameters->asic, error) < 0 ||
        read_modules(parameters, top.modules, seen, error) < 0)
        return -1;
    return tree_check_end(tree, NULL, error);
}

int read_hit_finder_file(struct hit_parameters *parameters, struct parameter_file *file,
                         struct error *error)
{
    struct tree tree;
    bool *seen = calloc(ADDRESS_VALUES, sizeof *seen);
    int status = tree_load(&tree, file, error);
    if (status == 0)
        status = read_document(parameters, &tree, seen, error);
    tree_free(&tree);
    free(seen);
    return status;
}

static int read_cuts(struct hit_cuts *cuts, const struct tree *tree, struct error *error)
{
    static const struct quantity time = {"a time cut of at most 10000", INT64_MIN, LONGEST_TIME};
#define CUT(member, ...) FIELD(struct hit_cuts, member, __VA_ARGS__, .is_optional = true)
    static const struct field fields[] = {
        CUT(digi_ns, "timeCutDigiAbs", .quantity = &time),
        CUT(digi_sigmas, "timeCutDigiSig", .quantity = &time),
        CUT(cluster_ns, "timeCutClusterAbs", .quantity = &time),
        CUT(cluster_sigmas, "timeCutClusterSig", .quantity = &time),
        CUT(compares_charges, "doChargeCorrelation"),
        CUT(charge_difference, "chargeCorrelationDelta"),
        IGNORED_FIELD("digiSortMode"),
        IGNORED_FIELD("clusterSortMode"),
        IGNORED_FIELD("findClustersMultiKernels"),
        IGNORED_FIELD("unpackMode"),
        IGNORED_FIELD("memory"),
        IGNORED_FIELD("memoryLimits"),
        {0},
    };
#undef CUT
    struct sections {
        struct node sts;
    } sections;
    static const struct field section_fields[] = {
        FIELD(struct sections, sts, "sts"), IGNORED_FIELD("*"), {0}};
    if (node_read_fields(tree->root, "a file of cuts", section_fields, &sections, error) < 0)
        return error_remedy(error, "--reco-config takes a file like CbmRoot's RecoParams.yaml, "
                                   "with the cuts under sts:");
    if (node_read_fields(sections.sts, "sts", fields, cuts, error) < 0)
        return -1;
    return tree_check_end(tree, NULL, error);
}

int read_cuts_file(struct hit_cuts *cuts, struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error);
    if (status == 0)
        status = read_cuts(cuts, &tree, error);
    tree_free(&tree);
    return status;
}
