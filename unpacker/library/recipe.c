#include "unpacker/library/recipe.h"

#include "common/run_number.h"
#include "unpacker/detectors/sts/parameters/cabling_period.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const double DEFAULT_MAX_LOSS = 1; /* percent */

int recipe_add_input(struct path_list *inputs, const char *name, struct warning_sink warnings,
                     struct error *error)
{
    int status = path_is_sequence(name) ? path_list_add_sequence(inputs, name, error)
                                        : path_list_add(inputs, name, error);
    if (status > 0 && warnings.tell)
        warnings.tell(warnings.context, error->message);
    return status < 0 ? -1 : 0;
}

static int parse_devices(struct unpack_settings *settings, const char *list, struct error *error)
{
    for (const char *next = list; next;) {
        char *end = NULL;
        long number = strtol(next, &end, 10);
        if (end == next || number < 0 || number > INT_MAX || (*end && *end != ',') ||
            settings->device_count == MAX_DEVICES)
            return error_set(error, ERROR_USAGE,
                             "--devices needs up to %d numbers of GPUs, such as 0,2, not '%s'",
                             MAX_DEVICES, list);
        settings->devices[settings->device_count++] = (int)number;
        next = *end ? end + 1 : NULL;
    }
    return 0;
}

int recipe_take_selection(struct unpack_settings *settings, const struct arguments *options,
                          struct error *error)
{
    settings->has_limit = arguments_has(options, "limit");
    settings->allow_truncated = arguments_has(options, "allow-truncated");
    if (arguments_number(options, "skip", 0, INT64_MAX, &settings->skip, error) < 0)
        return -1;
    return arguments_number(options, "limit", 0, INT64_MAX, &settings->limit, error);
}

static int parse_max_loss(struct unpack_settings *settings, const char *text, struct error *error)
{
    settings->has_max_loss = text || !settings->verbatim;
    settings->max_loss = DEFAULT_MAX_LOSS;
    if (!text)
        return 0;
    char *end = NULL;
    settings->max_loss = strtod(text, &end);
    const char *unit = end + strspn(end, " ");
    if (end > text && (!*unit || strcmp(unit, "%") == 0) && settings->max_loss >= 0 &&
        settings->max_loss <= 100)
        return 0;
    return error_set(error, ERROR_USAGE,
                     "--max-loss needs a percentage from 0 to 100, such as 5 or 0.1, not '%s'",
                     text);
}

static int parse_settings(struct unpack_settings *settings, const struct arguments *options,
                          struct error *error)
{
    struct execution execution;
    settings->verbatim = arguments_has(options, "verbatim");
    if (execution_parse(&execution, options, error) < 0 ||
        parse_max_loss(settings, arguments_value(options, "max-loss"), error) < 0 ||
        parse_devices(settings, arguments_value(options, "devices"), error) < 0 ||
        recipe_take_selection(settings, options, error) < 0)
        return -1;
    settings->backend = execution.backend;
    settings->simd = execution.simd;
    settings->threads = execution.threads;
    settings->events_only = arguments_has(options, "events-only");
    const char *trigger = arguments_value(options, "trigger");
    if (trigger)
        return trigger_parse(&settings->trigger, trigger, error);
    return settings->events_only ? error_set(error, ERROR_USAGE, "--events-only needs --trigger")
                                 : 0;
}

static int check_runs(const struct cabling *cabling, const struct setup *setup,
                      const struct path_list *inputs, struct error *error)
{
    const struct cabling_period period = cabling_period_of(cabling);
    if (arguments_has(&setup->options, "run"))
        return cabling_check_run(&period, setup->run, error);
    for (size_t i = 0; i < inputs->count; i++) {
        unsigned run = 0;
        if (run_number_in_name(inputs->paths[i], &run) &&
            cabling_check_run(&period, run, error) < 0)
            return error_prefix(error, "%s", inputs->paths[i]);
    }
    return 0;
}

int recipe_load(struct unpack_settings *settings, struct setup *setup,
                struct parameters *parameters, const struct arguments *options,
                const struct path_list *inputs, struct warning_sink warnings, struct error *error)
{
    if (setup_load(setup, options, inputs, warnings, error) < 0)
        return -1;
    if (parse_settings(settings, &setup->options, error) < 0 ||
        parameters_load(parameters, &setup->options, warnings, error) < 0 ||
        (!settings->verbatim &&
         parameters_check_corrections(parameters, &setup->options, warnings, error) < 0))
        return setup_blame(setup, error);
    settings->rules = parameters->rules;
    settings->cabling = &parameters->cabling;
    settings->calibration = &parameters->calibration;
    settings->inputs = (const char *const *)inputs->paths;
    settings->input_count = inputs->count;
    return check_runs(settings->cabling, setup, inputs, error);
}
