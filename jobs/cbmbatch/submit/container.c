#include "jobs/cbmbatch/submit/container.h"

#include "jobs/cbmbatch/utf8.h"

#include <string.h>
#include <strings.h>

int take_container(struct dataset *dataset, const struct arguments *arguments, bool save,
                   struct error *error)
{
    struct manifest *manifest = &dataset->manifest;
    const char *command = arguments_value(arguments, "container");
    if (!command)
        return 0;
    if (!text_is_utf8(command) || text_has_controls(command) || !command[strspn(command, " ")])
        return error_set(error, ERROR_USAGE,
                         "--container needs one line of UTF-8, such as 'apptainer exec IMAGE'");
    if (strcasecmp(command, "none") == 0)
        json_object_del(manifest->header, "container");
    else if (json_object_set_new(manifest->header, "container", json_string(command)) < 0)
        return error_no_memory(error);
    return save ? manifest_save(manifest, dataset->directory, error) : 0;
}
