#include "tests/fuzz/parameter_use.h"

#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/detectors/sts/rules/tables.h"
#include "unpacker/pipeline/options.h"
#include "unpacker/pipeline/settings.h"

#include <stdlib.h>
#include <string.h>

const struct option_spec *const unpack_tables[] = {unpack_setting_options, unpack_execution_options,
                                                   NULL};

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
    free(tables_make(cabling, true));
}

void read_parameter_file(struct sample sample, struct parameter_use use)
{
    sample_save(sample, "input");
    const char *words[] = {use.rules, use.option, "--readout=mcbm2022"};
    int count = strstr(use.option, "--readout") ? 2 : 3; /* it may be given only once */
    struct error error;
    struct arguments options;
    demand(arguments_parse(&options, unpack_tables, count, (char *const *)words, &error) == 0,
           "the options are known");
    struct loaded_settings loaded = {0};
    struct warning_sink warnings = {.tell = take_warning};
    if (succeeded(settings_load(&loaded, &options, warnings, &error), &error))
        check_cabling(&((struct parameters *)loaded.settings.instances[0].state)->cabling);
    settings_free(&loaded);
    arguments_free(&options);
}
