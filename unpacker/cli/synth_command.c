/* cbmunpack synth: writes a synthetic archive and says how many digis it holds. */
#include "common/atomic_file.h"
#include "common/compute/json.h"
#include "common/compute/summary.h"
#include "common/interruption.h"
#include "common/progress.h"
#include "common/text.h"
#include "unpacker/cli/commands.h"
#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/tools/synth/archive_writer.h"
#include "unpacker/tools/synth/synth.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_READOUT "mcbm2022"

static const int TRUTH_FORMAT_VERSION = 1;
static const uint64_t MOST_TIMESLICES = 1000000000;
static const uint64_t USUAL_COLLISION_DIGIS = 250;
static const double LARGEST_SIZE = 1e15;

static const struct option_spec options[] = {
    {"output", "OUT.tsa", "the archive to write", 'o'},
    {"shape", "NAME", "small (default), run2456, run2391, sparse or dense-epoch", 0},
    {"timeslices", "N", "how many timeslices to write (default: 4 if small, else 1)", 0},
    {"size", "BYTES", "or how large a file, before compression: 300k, 500M, 4.8G", 0},
    {"seed", "S", "another seed gives other hits (default: 1)", 0},
    {"readout", "CABLING", "mcbm2021, " DEFAULT_READOUT " (default) or a file", 0},
    {"dead-asic", "ADDRESS:ASIC", "this ASIC, 0 to 15, sends nothing; takes a list", 0},
    {"noisy-channel", "ADDRESS:CHANNEL", "this channel gets 100 times the usual hits; likewise", 0},
    {"collisions", "N", "exactly so many in each timeslice, in place of random ones", 0},
    {"collision-digis", "N", "the digis of each of those, within 7 ns (default: 250)", 0},
    {"compress", NULL, "compress the archive with zstd, as flesnet can", 0},
    {"summary", "FILE.json", "write the true counters to this file", 0},
    {"no-sync", NULL, "do not wait until the archive is on disk", 0},
    FORCE_OPTION,
    {0},
};

/* A decimal number, then k, M, G or T for powers of 1000, then B; both may be left out. */
static int parse_size(const char *text, uint64_t *size, struct error *error)
{
    static const char prefixes[] = "kmgt";
    char *end = NULL;
    double bytes = strtod(text, &end);
    bool is_decimal = end == text + strspn(text, "0123456789.");
    const char *prefix = *end ? strchr(prefixes, tolower((unsigned char)*end)) : NULL;
    if (prefix) {
        for (const char *step = prefixes; step <= prefix; step++)
            bytes *= 1000;
        end++;
    }
    if (!is_decimal || (*end && strcasecmp(end, "B") != 0) || bytes < 1 || bytes > LARGEST_SIZE)
        return error_set(error, ERROR_USAGE,
                         "--size needs a size from 1 to 1000T, such as 500M or 4.8G, not '%s'",
                         text);
    *size = (uint64_t)bytes;
    return 0;
}

static int parse_request(const struct arguments *arguments, struct synth_request *request,
                         struct error *error)
{
    if (arguments->word_count > 0)
        return error_set(error, ERROR_USAGE, "synth takes no input, but '%s' was given",
                         arguments->words[0]);
    int shape = SHAPE_SMALL;
    if (arguments_choice(arguments, "shape", synth_shape_names, &shape, error) < 0)
        return -1;
    *request = (struct synth_request){
        .path = arguments_value(arguments, "output"),
        .shape = &synth_shapes[shape],
        .seed = 1,
        .timeslices = synth_shapes[shape].timeslices,
        .compress = arguments_has(arguments, "compress"),
        .sync = !arguments_has(arguments, "no-sync"),
    };
    if (!request->path)
        return error_set(error, ERROR_USAGE, "name the archive to write: -o OUT.tsa");
    const char *size = arguments_value(arguments, "size");
    if (size && arguments_has(arguments, "timeslices"))
        return error_set(error, ERROR_USAGE, "--size and --timeslices exclude each other");
    if (size && parse_size(size, &request->size, error) < 0)
        return -1;
    if (arguments_number(arguments, "seed", 0, UINT64_MAX, &request->seed, error) < 0)
        return -1;
    return arguments_number(arguments, "timeslices", 0, MOST_TIMESLICES, &request->timeslices,
                            error);
}

static int parse_plants(const struct arguments *arguments, const struct synth_request *request,
                        struct plants *plants, struct error *error)
{
    static const char *const names[FAULT_KINDS] = {"dead-asic", "noisy-channel"};
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *option = &arguments->options[i];
        for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
            if (strcmp(option->spec->name, names[kind]) == 0 &&
                plants_add_faults(plants, kind, option->value, request->cabling, error) < 0)
                return error_prefix(error, "--%s", names[kind]);
    }
    uint64_t collisions = 0, digis = USUAL_COLLISION_DIGIS;
    plants->has_collisions = arguments_has(arguments, "collisions");
    if (!plants->has_collisions && arguments_has(arguments, "collision-digis"))
        return error_set(error, ERROR_USAGE, "--collision-digis needs --collisions");
    if (arguments_number(arguments, "collisions", 0, most_collisions(request->shape), &collisions,
                         error) < 0 ||
        arguments_number(arguments, "collision-digis", 1, MAX_COLLISION_DIGIS, &digis, error) < 0)
        return -1;
    plants->collisions = (uint32_t)collisions;
    plants->collision_digis = (uint32_t)digis;
    return 0;
}

static void add_plants(json_t *summary, const struct plants *plants)
{
    json_t *lists[FAULT_KINDS] = {json_array(), json_array()};
    for (const struct planted_fault *fault = plants->faults;
         fault < plants->faults + plants->fault_count; fault++)
        json_array_append_new(
            lists[fault->kind],
            json_pack("{so si}", "address", json_sprintf("0x%08" PRIx32, fault->address),
                      fault->kind == FAULT_DEAD_ASIC ? "asic" : "channel", (int)fault->number));
    json_object_set_new(summary, "dead_asics", lists[FAULT_DEAD_ASIC]);
    json_object_set_new(summary, "noisy_channels", lists[FAULT_NOISY_CHANNEL]);
    if (plants->has_collisions)
        json_object_set_new(summary, "collision_digis", json_integer(plants->collision_digis));
}

static json_t *describe_counts(const struct synth_counts *counts, const struct plants *plants)
{
    // clang-format off
    return json_pack("{sI sI sI sI so*}",
        "digis", (json_int_t)counts->digis,
        "pulser_digis", (json_int_t)counts->pulser_digis,
        "microslices", (json_int_t)counts->microslices,
        "bytes", (json_int_t)counts->bytes,
        "collisions", plants->has_collisions ? json_from_unsigned(counts->collisions) : NULL);
    // clang-format on
}

static int write_summary(const char *path, const struct synth_request *request,
                         const struct synth_truth *truth, struct error *error)
{
    // clang-format off
    json_t *summary = json_pack("{si sI so so}",
        "format_version", TRUTH_FORMAT_VERSION,
        "timeslices", (json_int_t)truth->timeslices,
        "verbatim", describe_counts(&truth->verbatim, request->plants),
        "readout", json_from_text(request->cabling->name));
    // clang-format on
    json_object_update_new(summary, describe_counts(&truth->clean, request->plants));
    add_plants(summary, request->plants);
    return summary_write(path, summary, 0, request->sync, error);
}

static int protect_files(const struct arguments *arguments, struct error *error)
{
    const char *summary = arguments_value(arguments, "summary");
    const struct file_use uses[] = {
        {arguments_value(arguments, "readout"), "the cabling", NULL},
        {arguments_value(arguments, "output"), "the archive", is_synthetic_archive},
        {summary, "the summary", is_summary},
    };
    if (summary && strcmp(summary, "-") == 0)
        return error_set(error, ERROR_USAGE, "%s: the summary needs a file of its own", summary);
    return overwrite_check(uses, sizeof uses / sizeof *uses, arguments, error) < 0
               ? -1
               : summary_check(summary, error);
}

static void show_progress(void *progress, double fraction, uint64_t bytes)
{
    progress_update(progress, fraction, bytes);
}

/* `summary` may be NULL. */
static int generate(struct synth_request request, const char *summary, struct error *error)
{
    struct progress progress;
    progress_start(&progress);
    request.on_progress = show_progress;
    request.context = &progress;
    atomic_file_sweep(request.path);
    struct synth_truth truth;
    int result = synth_write(&request, &truth, error);
    progress_clear(&progress);
    if (result < 0 || (summary && write_summary(summary, &request, &truth, error) < 0))
        return -1;
    printf("%" PRIu64 " digis in %" PRIu64 " timeslice%s (%s of STS data) with --readout %s\n",
           truth.clean.digis, truth.timeslices, text_plural(truth.timeslices),
           text_bytes((double)truth.clean.bytes).text, request.cabling->name);
    return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    struct synth_request request;
    if (parse_request(arguments, &request, error) < 0 || protect_files(arguments, error) < 0)
        return -1;
    struct parameters parameters = {0};
    struct plants plants = {0};
    request.cabling = &parameters.cabling;
    request.plants = &plants;
    request.stop = interruption_watch();
    struct loader loader = {.options = arguments};
    int result = arguments_has(arguments, "readout")
                     ? parameters_load_cabling(&parameters.cabling, &loader, error)
                     : cabling_load(&parameters.cabling, DEFAULT_READOUT, error);
    loader_free(&loader);
    if (result == 0)
        result = parse_plants(arguments, &request, &plants, error);
    if (result == 0)
        result = generate(request, arguments_value(arguments, "summary"), error);
    parameters_free(&parameters);
    return result;
}

const struct command synth_command = {
    .name = "synth",
    .usage = "-o OUT.tsa [OPTIONS]",
    .summary = "Write a seeded synthetic archive, and print its true digi count",
    .details = "The same options give the same archive. The count is that of the plain rules,\n"
               "without overlap and pulser. Bytes per timeslice, of the STS and in all:\n"
               "\n"
               "  small        216 kB  246 kB  for trying things out\n"
               "  run2456      138 MB  287 MB  the density of mCBM run 2456\n"
               "  run2391       47 MB   95 MB  the density of mCBM run 2391\n"
               "  sparse       1.2 MB  2.6 MB  one hit in two epochs on each link\n"
               "  dense-epoch   21 MB   23 MB  sparse, and five million hits in one epoch\n",
    .examples =
        "  cbmunpack synth -o test.tsa\n"
        "  cbmunpack synth -o big.tsa --shape run2456 --size 2G --summary big.json\n"
        "  cbmunpack synth -o bad.tsa --dead-asic 0x10008002:3,0x10018412:12 --collisions 20\n",
    .options = {options},
    .run = run,
};
