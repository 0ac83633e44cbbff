#include "unpacker/cli/request.h"

#include "common/program.h"
#include "common/text.h"
#include "unpacker/json.h"
#include "unpacker/parameters/readout.h"

#include <limits.h>
#include <stdlib.h>

int add_input_paths(struct path_list *paths, const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < arguments->word_count; i++) {
        const char *word = arguments->words[i];
        int status = path_is_sequence(word) ? path_list_add_sequence(paths, word, error)
                                            : path_list_add(paths, word, error);
        if (status < 0)
            return -1;
        if (status > 0)
            program_say("warning: %s", error->message);
    }
    return 0;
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

int parse_selection(struct unpack_settings *settings, const struct arguments *arguments,
                    struct error *error)
{
    settings->has_limit = arguments_has(arguments, "limit");
    settings->allow_truncated = arguments_has(arguments, "allow-truncated");
    if (arguments_number(arguments, "skip", 0, INT64_MAX, &settings->skip, error) < 0)
        return -1;
    return arguments_number(arguments, "limit", 0, INT64_MAX, &settings->limit, error);
}

static int parse_settings(struct unpack_settings *settings, const struct arguments *arguments,
                          struct error *error)
{
    struct execution execution;
    if (execution_parse(&execution, arguments, error) < 0 ||
        parse_devices(settings, arguments_value(arguments, "devices"), error) < 0 ||
        parse_selection(settings, arguments, error) < 0)
        return -1;
    settings->backend = execution.backend;
    settings->simd = execution.simd;
    settings->threads = execution.threads;
    settings->events_only = arguments_has(arguments, "events-only");
    const char *trigger = arguments_value(arguments, "trigger");
    if (trigger)
        return trigger_parse(&settings->trigger, trigger, error);
    return settings->events_only ? error_set(error, ERROR_USAGE, "--events-only needs --trigger")
                                 : 0;
}

static void say_warning(void *context, const char *message)
{
    (void)context;
    program_say("warning: %s", message);
}

static bool agrees_with_built_in(const struct cabling *cabling, const char *name)
{
    struct cabling built_in;
    struct error error;
    bool agrees = cabling_load(&built_in, name, &error) < 0 || cablings_agree(cabling, &built_in);
    cabling_free(&built_in);
    return agrees;
}

/* CbmRoot itself has two cablings for 2021, so for those runs only that of 2022 is surely wrong. */
static void warn_of_wrong_cabling(const struct request *request)
{
    const struct cabling *cabling = &request->parameters.cabling;
    bool fits_2022 = agrees_with_built_in(cabling, "mcbm2022");
    bool fits_2021 = !fits_2022 || agrees_with_built_in(cabling, "mcbm2021");
    for (size_t i = 0; i < request->inputs.count; i++) {
        unsigned run = 0;
        const char *needed = cabling_for_file(request->inputs.paths[i], &run);
        if (needed && !(strcmp(needed, "mcbm2022") == 0 ? fits_2022 : fits_2021)) {
            program_say("warning: %s: by its name this is run %u, which needs --readout %s, not %s",
                        request->inputs.paths[i], run, needed, cabling->name);
            return;
        }
    }
}

static void warn_of_lost_streams(const struct request *request)
{
    const char *path = request->output.path;
    bool has_events = request->settings.trigger.threshold && !request->settings.events_only;
    bool has_pulser = request->settings.rules == RULES_PRODUCTION;
    if ((has_events || has_pulser) && path &&
        (text_ends_with(path, ".csv") || text_ends_with(path, ".rra")))
        program_say("warning: %s holds the digis only; an .h5 file holds the %s too", path,
                    !has_pulser  ? "events"
                    : has_events ? "events and the pulser stream"
                                 : "pulser stream");
}

static int describe_parameters(struct request *request, struct error *error)
{
    const struct setup *setup = &request->setup;
    json_t *record = request->settings.parameters = parameters_describe(&request->parameters);
    if (!record ||
        (setup->file.path &&
         json_object_set_new(record, "setup_file", json_from_text(setup->file.path)) < 0) ||
        (setup->has_run && json_object_set_new(record, "run", json_integer(setup->run)) < 0))
        return error_no_memory(error);
    return 0;
}

int request_parse(struct request *request, const struct arguments *arguments, struct error *error)
{
    const struct warning_sink warnings = {.tell = say_warning};
    const struct arguments *options = &request->setup.options;
    struct unpack_settings *settings = &request->settings;
    request->output = (struct writer_options){
        .path = arguments_value(arguments, "output"),
        .sync = !arguments_has(arguments, "no-sync"),
        .settings = settings,
    };
    if (stream_request_parse(&request->stream, arguments, error) < 0)
        return -1;
    const char *address = request->stream.address;
    if (!address && arguments->word_count == 0 && !arguments_has(arguments, "check"))
        return error_set(error, ERROR_USAGE, "name at least one archive to unpack");
    if ((address ? path_list_add(&request->inputs, address, error)
                 : add_input_paths(&request->inputs, arguments, error)) < 0 ||
        setup_load(&request->setup, arguments, &request->inputs, warnings, error) < 0)
        return -1;
    if (parse_settings(settings, options, error) < 0 ||
        parameters_load(&request->parameters, options, warnings, error) < 0)
        return setup_blame(&request->setup, error);
    request->output.compress = arguments_has(options, "compress");
    settings->rules = request->parameters.rules;
    settings->cabling = &request->parameters.cabling;
    settings->calibration = &request->parameters.calibration;
    settings->inputs = (const char *const *)request->inputs.paths;
    settings->input_count = request->inputs.count;
    if (stream_request_check(&request->stream, settings, error) < 0 ||
        describe_parameters(request, error) < 0 ||
        (request->output.path && digi_writer_check(&request->output, error) < 0))
        return -1;
    warn_of_wrong_cabling(request);
    warn_of_lost_streams(request);
    return 0;
}

void request_free(struct request *request)
{
    json_decref(request->settings.parameters);
    parameters_free(&request->parameters);
    setup_free(&request->setup);
    path_list_free(&request->inputs);
}
