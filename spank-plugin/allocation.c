#include "spank-plugin/allocation.h"

#include "spank-plugin/resources.h"

#include <stdlib.h>
#include <string.h>

/* Slurm puts this before a job-control variable, at the latest when it starts the prolog. */
#define CONTROL_PREFIX "SPANK_"
#define COMMENT_PREFIX "cbm-dataset="

struct request allocation_read_request(const job_desc_msg_t *job)
{
    struct request request = {0};
    for (uint32_t i = 0; job->spank_job_env && i < job->spank_job_env_size; i++) {
        const char *entry = job->spank_job_env[i];
        if (entry && strncmp(entry, CONTROL_PREFIX, strlen(CONTROL_PREFIX)) == 0)
            entry += strlen(CONTROL_PREFIX);
        for (size_t field = 0; entry && field < REQUEST_FIELD_COUNT; field++) {
            size_t length = strlen(request_specs[field].carrier);
            if (strncmp(entry, request_specs[field].carrier, length) == 0 && entry[length] == '=')
                request.fields[field] = entry + length + 1;
        }
    }
    return request;
}

static int add_array(job_desc_msg_t *job, const struct request *request, struct error *error)
{
    const char *name = request->fields[OPTION_DATASET], *array = request->fields[FOUND_ARRAY];
    if (!job->script || job->array_inx)
        return 0;
    if (request_check_array(request, error) < 0)
        return -1;
    const char *last = array + strlen(array);
    while (last > array && !strchr(",-", last[-1]))
        last--;
    if (strtoul(last, NULL, 10) >= slurm_conf.max_array_sz) {
        error_set(error, ERROR_NO_ARRAY,
                  "--cbm-dataset: '%s' needs the array index %.20s, but MaxArraySize is %u", name,
                  last, slurm_conf.max_array_sz);
        return error_remedy(error, "'cbmbatch submit' makes several arrays of it");
    }
    return job_text_set(&job->array_inx, error, "%s", array);
}

/* Slurm's commands always send a name, so the user's own is known only by being another. */
static bool has_default_name(const job_desc_msg_t *job)
{
    static const char *const defaults[] = {"wrap", "sbatch", "interactive", "cbm-unpack"};
    if (!job->name)
        return true;
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++)
        if (strcmp(job->name, defaults[i]) == 0)
            return true;
    return job->argc > 0 && job->argv && job->argv[0] &&
           strcmp(job->name, basename(job->argv[0])) == 0;
}

static int add_dataset(job_desc_msg_t *job, const struct request *request, struct error *error)
{
    const char *name = request->fields[OPTION_DATASET], *folder = request->fields[FOUND_DIRECTORY];
    if (!name)
        return 0;
    if (add_array(job, request, error) < 0 ||
        (has_default_name(job) && job_text_set(&job->name, error, "cbm-%s", name) < 0))
        return -1;
    if (job->comment || !folder || strlen(COMMENT_PREFIX) + strlen(folder) > LONGEST_COMMENT)
        return 0;
    return job_text_set(&job->comment, error, COMMENT_PREFIX "%s", folder);
}

/* They reach the prolog, which notes them for the job's steps. */
static int add_variables(job_desc_msg_t *job, const struct plan *plan,
                         const struct inventory *inventory, struct error *error)
{
    char *variables[VARIABLE_COUNT];
    int status = plan_variables(plan, inventory, variables, error);
    slurm_xrecalloc((void **)&job->spank_job_env, job->spank_job_env_size + VARIABLE_COUNT + 1,
                    sizeof *job->spank_job_env, true, false, __FILE__, __LINE__, __func__);
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        char *entry = NULL;
        if (status == 0 && variables[i])
            status = job_text_set(&entry, error, CONTROL_PREFIX "%s=%s", job_variable_names[i],
                                  variables[i]);
        if (entry)
            job->spank_job_env[job->spank_job_env_size++] = entry;
        free(variables[i]);
    }
    return status;
}

/* Users cannot change the AdminComment, so the prolog and job_modify can rely on it. */
static int add_marks(job_desc_msg_t *job, const struct plan *plan, const char *kept,
                     struct error *error)
{
    const char *other = job->admin_comment;
    return job_text_set(&job->admin_comment, error, JOB_RECORD_MARK "%s " JOB_RECORD_KEPT "%s%s%s",
                        plan->init ? plan->init : "default", kept, other ? " " : "",
                        other ? other : "");
}

/* slurmctld checks lengths only after the plugin, and all other jobs wait while it reads them. */
static int check_lengths(const job_desc_msg_t *job, struct error *error)
{
    const struct {
        const char *what, *text;
        size_t longest;
    } lists[] = {
        {"licences", job->licenses, LONGEST_LICENSE_LIST},
        {"resources per job", job->tres_per_job, LONGEST_TRES_LIST},
        {"resources per node", job->tres_per_node, LONGEST_TRES_LIST},
        {"resources per socket", job->tres_per_socket, LONGEST_TRES_LIST},
        {"resources per task", job->tres_per_task, LONGEST_TRES_LIST},
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if (lists[i].text && strnlen(lists[i].text, lists[i].longest + 1) > lists[i].longest)
            return error_set(error, ERROR_USAGE, "the list of %s is longer than Slurm's %zu bytes",
                             lists[i].what, lists[i].longest);
    return 0;
}

int allocation_apply(job_desc_msg_t *job, const struct request *request,
                     const struct inventory *inventory, struct error *error)
{
    struct plan plan;
    const char *own_licenses = "";
    if (check_lengths(job, error) < 0 || plan_make(&plan, request, inventory, error) < 0)
        return -1;
    board_set_add_licenses(&plan.boards, inventory, job->licenses);
    if (resources_add_gpus(job, &plan, error) < 0 ||
        resources_add_licenses(job, &plan, inventory, &own_licenses, error) < 0 ||
        resources_add_nodes(job, &plan, inventory, error) < 0 ||
        add_dataset(job, request, error) < 0 || add_variables(job, &plan, inventory, error) < 0)
        return -1;
    return add_marks(job, &plan, own_licenses, error);
}

static int refuse_change(const char *what, struct error *error)
{
    error_set(error, ERROR_USAGE, "the job must keep the %s of its --cbm options", what);
    return error_remedy(error, "cancel it, and submit a new one");
}

int allocation_check_change(const char *admin_comment, const job_desc_msg_t *change,
                            struct error *error)
{
    char kept[LONGEST_LICENSE_LIST + 1];
    job_record_kept(admin_comment, kept, sizeof kept);
    if (change->licenses && *kept &&
        (strlen(change->licenses) > LONGEST_LICENSE_LIST ||
         !license_list_covers(change->licenses, kept)))
        return refuse_change("licences", error);
    /* With fewer nodes than its list names, a job may lose those of its boards. */
    bool moves = change->req_nodes || change->min_nodes != NO_VAL || change->max_nodes != NO_VAL;
    const char *rest = kept;
    for (struct license license; license_next(&rest, &license);) {
        bool is_gpu = strcmp(license.name, GPU_LICENSE) == 0;
        if (is_gpu && (change->tres_per_node || change->tres_per_job))
            return refuse_change("GPUs", error);
        if (!is_gpu && strcmp(license.name, SLOT_LICENSE) != 0 && moves)
            return refuse_change("nodes", error);
    }
    return 0;
}
