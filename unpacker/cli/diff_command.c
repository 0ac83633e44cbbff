#include "common/text.h"
#include "unpacker/cli/commands.h"
#include "unpacker/formats/description.h"
#include "unpacker/tools/diff/diff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_DIFFERENT = 1, /* as from diff and cmp */
    CBMROOT_UNCONNECTED_ADDRESS = 0x101ffff2,
};

static const char side_names[SIDES] = {'A', 'B'};
static const char *const stream_names[STREAM_KINDS] = {"digis", "pulser digis"};

static const struct option_spec options[] = {
    {"common", NULL, "compare only the timeslices that both files have", 0},
    {0},
};

static const struct stream_tally *tally_of(const struct diff_report *report, int side, int stream)
{
    return &report->sides[side].streams[stream];
}

static bool stream_differs(const struct diff_report *report, int stream)
{
    return tally_of(report, 0, stream)->total.lone || tally_of(report, 1, stream)->total.lone;
}

static void print_first_difference(const struct diff_report *report, int stream)
{
    const struct stream_tally *a = tally_of(report, 0, stream), *b = tally_of(report, 1, stream);
    bool b_is_earlier = a->first_lone.timeslice == b->first_lone.timeslice
                            ? b->first_lone.time < a->first_lone.time
                            : b->first_lone.timeslice < a->first_lone.timeslice;
    const struct lone_digi *first =
        !a->total.lone || (b->total.lone && b_is_earlier) ? &b->first_lone : &a->first_lone;
    printf("\nThe %s differ. First difference: timeslice %" PRIu64 ", time %" PRIu32 " ns\n",
           stream_names[stream], first->timeslice, first->time);
    for (int side = 0; side < SIDES; side++) {
        const struct lone_digi *digi = &tally_of(report, side, stream)->first_lone;
        if (tally_of(report, side, stream)->total.lone)
            printf("  first only in %c: timeslice %" PRIu64 ", time %" PRIu32
                   ", address 0x%08" PRIx32 ", channel %u, adc %u\n",
                   side_names[side], digi->timeslice, digi->time, digi->address, digi->channel,
                   digi->adc);
    }
}

static void print_row(const char *name, const struct tally *a, const struct tally *b,
                      const char *remark)
{
    printf("%-10s %15s %15s %15s %15s%s\n", name, text_count(a->digis).text,
           text_count(b->digis).text, text_count(a->lone).text, text_count(b->lone).text, remark);
}

static int compare_addresses(const void *left, const void *right, void *modules)
{
    const uint32_t *addresses = ((const struct module_table *)modules)->addresses;
    uint32_t a = addresses[*(const uint16_t *)left], b = addresses[*(const uint16_t *)right];
    return (a > b) - (a < b);
}

static void print_modules(struct diff_report *report, int stream)
{
    const struct stream_tally *a = tally_of(report, 0, stream), *b = tally_of(report, 1, stream);
    uint16_t order[MAX_MODULES];
    size_t count = 0;
    for (size_t module = 0; module < report->modules.count; module++)
        if (a->modules[module].digis || b->modules[module].digis)
            order[count++] = (uint16_t)module;
    qsort_r(order, count, sizeof *order, compare_addresses, &report->modules);
    printf("\n%-10s %15s %15s %15s %15s\n", "module", "in A", "in B", "only in A", "only in B");
    for (size_t i = 0; i < count; i++) {
        uint32_t address = report->modules.addresses[order[i]];
        char name[16];
        snprintf(name, sizeof name, "0x%08" PRIx32, address);
        print_row(name, &a->modules[order[i]], &b->modules[order[i]],
                  address == CBMROOT_UNCONNECTED_ADDRESS ? "  (CbmRoot's unconnected e-links)"
                                                         : "");
    }
    print_row("all", &a->total, &b->total, "");
}

static void print_lone_timeslices(const struct diff_report *report, bool only_common)
{
    for (int side = 0; side < SIDES; side++) {
        uint64_t count = report->sides[side].lone_timeslices;
        if (count > 0)
            printf("Only %c has %s timeslice%s, from index %" PRIu64 " on; %s.\n", side_names[side],
                   text_count(count).text, text_plural(count),
                   report->sides[side].first_lone_timeslice,
                   only_common ? "not compared" : "--common leaves such out");
    }
}

static bool has_clean_mode(const struct diff_report *report, int side)
{
    json_t *settings = report->sides[side].settings;
    return settings && !description_is_verbatim(settings);
}

/* Under the production rules both modes give the same STS digis. Otherwise the default only takes
 * digis away, unless a trigger chooses among them. */
static bool mode_can_explain(const struct diff_report *report, int clean)
{
    json_t *settings = report->sides[clean].settings, *other = report->sides[!clean].settings;
    const char *rules = json_string_value(json_object_get(settings, "rules"));
    if (!has_clean_mode(report, clean) || has_clean_mode(report, !clean) ||
        strcmp(rules, rules_names[RULES_PRODUCTION]) == 0)
        return false;
    json_t *as_verbatim = json_copy(settings);
    json_object_set_new(as_verbatim, "verbatim", json_true());
    bool differs_otherwise = other && settings_difference(as_verbatim, other);
    json_decref(as_verbatim);
    return !differs_otherwise && stream_differs(report, STREAM_MAIN) &&
           (tally_of(report, clean, STREAM_MAIN)->total.lone == 0 ||
            json_is_true(json_object_get(settings, "events_only")));
}

static void print_causes(const struct diff_report *report)
{
    json_t *a = report->sides[0].settings, *b = report->sides[1].settings;
    const char *setting = a && b ? settings_difference(a, b) : NULL;
    if (setting)
        printf("The settings differ: %s is %s in A, %s in B.\n", setting,
               settings_value(a, setting).text, settings_value(b, setting).text);
    for (int side = 0; side < SIDES; side++)
        if (mode_can_explain(report, side))
            printf(
                "The mode %s this: %c lacks the overlap and the pulser hits, which CbmRoot keeps.\n"
                "To compare the two, make %c with --verbatim.\n",
                setting ? "explains" : "may explain", side_names[side], side_names[side]);
    if (report->shifted_timeslices)
        printf("The start differs in %s timeslice%s, first in timeslice %" PRIu64 ": %" PRIu64
               " ns in A, %" PRIu64 " ns in B.\n",
               text_count(report->shifted_timeslices).text, text_plural(report->shifted_timeslices),
               report->first_shifted, report->first_shifted_starts[0],
               report->first_shifted_starts[1]);
}

static void print_agreement(const struct diff_report *report)
{
    uint64_t digis = tally_of(report, 0, STREAM_MAIN)->total.digis;
    printf("The same %s digi%s", text_count(digis).text, text_plural(digis));
    if (report->stream_count > STREAM_PULSER)
        printf(" and %s of the pulser",
               text_count(tally_of(report, 0, STREAM_PULSER)->total.digis).text);
    printf(" in %s timeslice%s%s.\n", text_count(report->timeslices).text,
           text_plural(report->timeslices),
           report->order_differs ? ", apart from their order within a timeslice" : "");
}

static int print_report(struct diff_report *report, const struct diff_options *request)
{
    bool shares_nothing = report->timeslices == 0 &&
                          (report->sides[0].lone_timeslices || report->sides[1].lone_timeslices);
    bool differs = shares_nothing || report->shifted_timeslices ||
                   stream_differs(report, STREAM_MAIN) || stream_differs(report, STREAM_PULSER);
    printf("A: %s\nB: %s\n", request->paths[0], request->paths[1]);
    if (shares_nothing)
        puts("The files have no timeslice index in common.");
    print_lone_timeslices(report, request->only_common);
    if (!differs) {
        print_agreement(report);
        return EXIT_SUCCESS;
    }
    print_causes(report);
    for (int stream = 0; stream < STREAM_KINDS; stream++) {
        if (stream_differs(report, stream)) {
            print_first_difference(report, stream);
            print_modules(report, stream);
        }
    }
    return EXIT_DIFFERENT;
}

static int run(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != SIDES)
        return error_set(error, ERROR_USAGE, "name two digi files");
    const char *folder = getenv("TMPDIR");
    const struct diff_options request = {.paths = {arguments->words[0], arguments->words[1]},
                                         .spool_folder = folder && *folder ? folder : P_tmpdir,
                                         .only_common = arguments_has(arguments, "common")};
    struct diff_report *report = diff_files(&request, error);
    int status = report ? print_report(report, &request) : -1;
    diff_report_free(report);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "A B [--common]",
    .summary = "Compare the digis of two files",
    .details = "The files may be HDF5, .rra or CSV. Timeslices are paired by their index, and the\n"
               "order within one does not count. The exit code is 0 for the same digis, 1 for\n"
               "different ones, and 64 or more if they could not be compared.\n",
    .examples = "  cbmunpack diff ours.h5 cbmreco.rra\n"
                "  cbmunpack diff ours.h5 first_ten_timeslices.csv --common\n",
    .options = {options},
    .run = run,
};
