#include "unpacker/cli/freeze.h"

#include "common/unpack_options.h"
#include "unpacker/json.h"

/* Spellings that mean the same give the same word. */
static const char *frozen_value(const struct request *request, const char *name, const char *value,
                                struct trigger_text *trigger)
{
    *trigger = trigger_format(&request->settings.trigger);
    return strcmp(name, "readout") == 0   ? request->cabling.name
           : strcmp(name, "rules") == 0   ? rules_names[request->settings.rules]
           : strcmp(name, "trigger") == 0 ? trigger->text
                                          : value;
}

int freeze_settings(const struct request *request, const struct arguments *arguments,
                    struct error *error)
{
    json_t *words = json_array();
    for (const struct option_spec *spec = unpack_setting_options; spec->name; spec++) {
        struct trigger_text trigger;
        const char *value = arguments_value(arguments, spec->name);
        if (!value && strcmp(spec->name, "rules") != 0)
            continue;
        value = frozen_value(request, spec->name, value, &trigger);
        json_array_append_new(words,
                              json_sprintf("--%s%s%s", spec->name, spec->value ? "=" : "", value));
    }
    int status = json_dumpf(words, stdout, 0) == 0 ? 0 : error_no_memory(error);
    putchar('\n');
    json_decref(words);
    return status;
}
