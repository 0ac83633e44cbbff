#include "unpacker/cli/request.h"

#include "common/program.h"
#include "common/text.h"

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

static int parse_settings(struct unpack_settings *settings, const struct arguments *arguments,
                          struct error *error)
{
    int rules = RULES_PLAIN, backend = BACKEND_AUTO, simd = SIMD_AUTO;
    uint64_t threads = 0;
    if (arguments_choice(arguments, "rules", rules_names, &rules, error) < 0 ||
        arguments_choice(arguments, "backend", backend_names, &backend, error) < 0 ||
        arguments_choice(arguments, "simd", simd_names, &simd, error) < 0 ||
        arguments_number(arguments, "threads", 1, MAX_THREADS, &threads, error) < 0 ||
        parse_devices(settings, arguments_value(arguments, "devices"), error) < 0 ||
        arguments_number(arguments, "skip", 0, INT64_MAX, &settings->skip, error) < 0 ||
        arguments_number(arguments, "limit", 0, INT64_MAX, &settings->limit, error) < 0)
        return -1;
    settings->rules = (enum rules)rules;
    settings->backend = (enum backend_kind)backend;
    settings->simd = (enum simd_level)simd;
    settings->threads = (int)threads;
    settings->has_limit = arguments_has(arguments, "limit");
    settings->allow_truncated = arguments_has(arguments, "allow-truncated");
    settings->events_only = arguments_has(arguments, "events-only");
    const char *trigger = arguments_value(arguments, "trigger");
    if (trigger)
        return trigger_parse(&settings->trigger, trigger, error);
    return settings->events_only ? error_set(error, ERROR_USAGE, "--events-only needs --trigger")
                                 : 0;
}

static int load_cabling(struct cabling *cabling, const struct arguments *arguments,
                        struct error *error)
{
    const char *name = arguments_value(arguments, "readout");
    if (name)
        return cabling_load(cabling, name, error);
    error_set(error, ERROR_USAGE,
              "--readout is needed, as a wrong cabling would give plausible but wrong digis");
    return error_remedy(error, "choose mcbm2021, or mcbm2022 for runs 2060 to 2610");
}

static void warn_of_wrong_cabling(const struct request *request)
{
    for (size_t i = 0; i < request->inputs.count; i++) {
        unsigned run = 0;
        const char *needed = cabling_for_file(request->inputs.paths[i], &run);
        if (needed && strcmp(needed, request->cabling.name) != 0) {
            program_say("warning: %s: by its name this is run %u, which needs --readout %s, not %s",
                        request->inputs.paths[i], run, needed, request->cabling.name);
            return;
        }
    }
}

int request_parse(struct request *request, const struct arguments *arguments, struct error *error)
{
    request->output = (struct writer_options){
        .path = arguments_value(arguments, "output"),
        .compress = arguments_has(arguments, "compress"),
        .sync = !arguments_has(arguments, "no-sync"),
        .settings = &request->settings,
    };
    if (arguments->word_count == 0 && !arguments_has(arguments, "check"))
        return error_set(error, ERROR_USAGE, "name at least one archive to unpack");
    if (parse_settings(&request->settings, arguments, error) < 0 ||
        load_cabling(&request->cabling, arguments, error) < 0 ||
        (request->output.path && digi_writer_check(&request->output, error) < 0) ||
        add_input_paths(&request->inputs, arguments, error) < 0)
        return -1;
    request->settings.cabling = &request->cabling;
    request->settings.inputs = (const char *const *)request->inputs.paths;
    request->settings.input_count = request->inputs.count;
    warn_of_wrong_cabling(request);
    if (request->settings.trigger.threshold && !request->settings.events_only &&
        request->output.path && text_ends_with(request->output.path, ".csv"))
        program_say("warning: %s: CSV holds the digis only; an .h5 file holds the events too",
                    request->output.path);
    return 0;
}

void request_free(struct request *request)
{
    cabling_free(&request->cabling);
    path_list_free(&request->inputs);
}
