#include "unpacker/cli/request.h"

#include "common/program.h"
#include "common/text.h"
#include "unpacker/core/json.h"

static void say_warning(void *context, const char *message)
{
    (void)context;
    program_say("warning: %s", message);
}

static const struct warning_sink warnings = {.tell = say_warning};

int add_input_paths(struct path_list *paths, const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < arguments->word_count; i++)
        if (recipe_add_input(paths, arguments->words[i], warnings, error) < 0)
            return -1;
    return 0;
}

static void warn_of_lost_events(const struct request *request)
{
    const char *path = request->output.path;
    bool has_events = request->settings.trigger.threshold && !request->settings.events_only;
    if (has_events && path && (text_ends_with(path, ".csv") || text_ends_with(path, ".rra")))
        program_say("warning: %s holds the digis only; an .h5 file holds the events too", path);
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
        recipe_load(settings, &request->setup, &request->parameters, arguments, &request->inputs,
                    warnings, error) < 0)
        return -1;
    request->output.compress = arguments_has(options, "compress");
    if (stream_request_check(&request->stream, settings, error) < 0 ||
        describe_parameters(request, error) < 0 ||
        (request->output.path && digi_writer_check(&request->output, error) < 0))
        return -1;
    warn_of_lost_events(request);
    return 0;
}

void request_free(struct request *request)
{
    json_decref(request->settings.parameters);
    parameters_free(&request->parameters);
    setup_free(&request->setup);
    path_list_free(&request->inputs);
}
