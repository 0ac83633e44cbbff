/* The entry points of spank_cbm.so. */
#include "spank-plugin/spank_cbm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SPANK_PLUGIN(cbm, 1)

static struct request request;
static struct error failure;
static bool step_is_refused;

static void report(const struct error *error)
{
    slurm_error("cbm: %s", error->message);
    if (error->remedy[0])
        slurm_error("cbm: %s", error->remedy);
}

/* The last value counts, so that the command line wins over an #SBATCH line. */
static int take_option(int field, const char *value, int remote)
{
    (void)remote;
    free((char *)request.fields[field]);
    request.fields[field] = strdup(request_specs[field].value && value ? value : "");
    return request.fields[field] ? 0 : -1;
}

int slurm_spank_init(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    spank_context_t context = spank_context();
    if (context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR)
        client_forget_inherited_options();
    else if (context != S_CTX_REMOTE)
        return 0;
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct request_spec *spec = &request_specs[i];
        struct spank_option option = {.name = (char *)spec->option,
                                      .arginfo = (char *)spec->value,
                                      .usage = (char *)spec->help,
                                      .has_arg = spec->value != NULL,
                                      .val = i,
                                      .cb = take_option};
        if (spank_option_register(spank, &option) != ESPANK_SUCCESS)
            return -1;
    }
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    spank_context_t context = spank_context();
    if (context == S_CTX_REMOTE)
        step_is_refused = step_prepare(spank, &request, &failure) < 0;
    if (context != S_CTX_LOCAL && context != S_CTX_ALLOCATOR)
        return 0;
    if (client_submit(spank, &request, &failure) < 0) {
        /* After a result of -1, Slurm would add two lines about a broken plugin. */
        report(&failure);
        exit(EXIT_FAILURE);
    }
    /* Each component of a heterogeneous job has its own options. */
    for (size_t i = 0; i < OPTION_COUNT; i++)
        free((char *)request.fields[i]);
    request = (struct request){0};
    return 0;
}

/* The first hook in the task's own process. A failure of an earlier one would drain the node, and
 * the next may never come: container plugins start the job from within their task_init. */
int slurm_spank_task_init_privileged(spank_t spank, int count, char **arguments)
{
    (void)spank, (void)count, (void)arguments;
    if (!step_is_refused)
        return 0;
    report(&failure);
    _exit(error_exit_code(failure.kind));
}
