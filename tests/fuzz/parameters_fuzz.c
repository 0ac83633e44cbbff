/* Readouts, masks, walk tables and ASIC offsets, as .par and as YAML; set-up files; and the options
 * of unpack. */
#include "common/unpack_options.h"
#include "tests/fuzz/harness.h"
#include "unpacker/parameters/parameters.h"
#include "unpacker/parameters/setup.h"
#include "unpacker/rules/tables.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORDS = 32
};

static const struct option_spec *const unpack_tables[] = {unpack_setting_options,
                                                          unpack_execution_options, NULL};

/* By the choice. The next two choices are a set-up file and options. */
static const struct {
    const char *rules, *option;
} uses[] = {
    {"--rules=plain", "--readout=./input"},   {"--rules=production", "--readout=./input"},
    {"--rules=cbmreco", "--readout=./input"}, {"--rules=production", "--mask=input"},
    {"--rules=production", "--walk=input"},   {"--rules=production", "--asic-offsets=input"},
    {"--rules=cbmreco", "--mask=input"},      {"--rules=cbmreco", "--walk=input"},
};

static void take_warning(void *context, const char *message)
{
    (void)context;
    demand(*message, "a warning has a text");
}

static void check_cabling(const struct cabling *cabling)
{
    for (const struct cabling_link *link = cabling->links;
         link < cabling->links + cabling->link_count; link++) {
        demand(link->elink_count <= ELINK_VALUES, "a link has room for its e-links");
        for (const struct cabling_elink *elink = link->elinks;
             elink < link->elinks + link->elink_count; elink++)
            demand(elink->module == UNCONNECTED || ((size_t)elink->module < cabling->module_count &&
                                                    (size_t)elink->feb < cabling->feb_count),
                   "an e-link leads to a module and a FEB that exist");
    }
    free(tables_make(cabling));
}

static void read_parameter_file(struct sample sample, size_t use)
{
    sample_save(sample, "input");
    const char *words[] = {"--readout=mcbm2022", uses[use].rules, uses[use].option};
    struct error error;
    struct arguments options;
    demand(arguments_parse(&options, unpack_tables, 3, (char *const *)words, &error) == 0,
           "the options are known");
    struct parameters parameters;
    struct warning_sink warnings = {.tell = take_warning};
    if (succeeded(parameters_load(&parameters, &options, warnings, &error), &error))
        check_cabling(&parameters.cabling);
    parameters_free(&parameters);
    arguments_free(&options);
}

static void read_setup(struct sample sample)
{
    const char *words[] = {"--setup", sample_save(sample, "input.cfg"), "--run=2391"};
    struct error error;
    struct arguments options;
    demand(arguments_parse(&options, unpack_tables, 3, (char *const *)words, &error) == 0,
           "the options are known");
    struct setup setup;
    succeeded(
        setup_load(&setup, &options, &(struct path_list){0}, (struct warning_sink){0}, &error),
        &error);
    setup_free(&setup);
    arguments_free(&options);
}

static bool names_a_file(const struct arguments *options)
{
    for (size_t i = 0; i < options->option_count; i++)
        if (option_names_file(options->options[i].spec->name, options->options[i].value))
            return true;
    return false;
}

/* Each line is a word. */
static void read_unpack_options(struct sample sample)
{
    char *text = sample_text(sample), *rest = text, *words[MOST_WORDS + 1] = {0};
    int count = 0;
    while (count < MOST_WORDS && (words[count] = strsep(&rest, "\n")))
        count++;
    struct error error;
    struct arguments options;
    struct parameters parameters = {0};
    if (succeeded(arguments_parse(&options, unpack_tables, count, words, &error), &error)) {
        succeeded(execution_parse(&(struct execution){0}, &options, &error), &error);
        const char *trigger = arguments_value(&options, "trigger");
        if (trigger)
            succeeded(trigger_parse(&(struct trigger){0}, trigger, &error), &error);
        if (!names_a_file(&options))
            succeeded(parameters_load(&parameters, &options, (struct warning_sink){0}, &error),
                      &error);
    }
    parameters_free(&parameters);
    arguments_free(&options);
    free(text);
}

void fuzz(struct sample sample)
{
    size_t use_count = sizeof uses / sizeof *uses, choice = sample.choice % (use_count + 2);
    if (choice < use_count)
        read_parameter_file(sample, choice);
    else
        (choice == use_count ? read_setup : read_unpack_options)(sample);
}
