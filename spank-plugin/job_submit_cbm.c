/* The entry points of job_submit_cbm.so. */
#include "spank-plugin/allocation.h"
#include "spank-plugin/inventory_watch.h"
#include "spank-plugin/resources.h"

#include <slurm/spank.h>

const char plugin_name[] = "Resources for the job options of the CBM batch suite";
const char plugin_type[] = "job_submit/cbm";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int fini(void);
int job_submit(job_desc_msg_t *job, uint32_t submitter, char **message);
int job_modify(job_desc_msg_t *change, const void *record, uint32_t submitter, char **message);

static void complain(const char *problem)
{
    slurm_error("job_submit/cbm: %s", problem);
}

int init(void)
{
    inventory_watch_start(complain);
    return SLURM_SUCCESS;
}

int fini(void)
{
    return SLURM_SUCCESS;
}

static void tell_user(char **message, const struct error *error)
{
    struct error ignored;
    if (message)
        job_text_set(message, &ignored, "cbm: %s%s%s", error->message, error->remedy[0] ? "; " : "",
                     error->remedy);
}

int job_submit(job_desc_msg_t *job, uint32_t submitter, char **message)
{
    (void)submitter;
    struct request request = allocation_read_request(job);
    if (!request_has_options(&request))
        return SLURM_SUCCESS;
    const struct inventory *inventory;
    struct error error;
    int status = inventory_watch_hold(&inventory, &error);
    if (status == 0)
        status = allocation_apply(job, &request, inventory, &error);
    inventory_watch_release();
    if (status == 0)
        return SLURM_SUCCESS;
    tell_user(message, &error);
    return error.kind == ERROR_NO_ARRAY ? ESLURM_INVALID_ARRAY : ESLURM_INVALID_TRES;
}

int job_modify(job_desc_msg_t *change, const void *record, uint32_t submitter, char **message)
{
    char *const *comment = job_record_admin_comment(record);
    struct error error;
    if (comment ? allocation_check_change(*comment, change, &error) == 0 : !change->licenses)
        return SLURM_SUCCESS;
    if (!comment) /* any job may be ours */
        error_set(&error, ERROR_UNAVAILABLE,
                  "no job's licences can be changed: the plugin does not know this Slurm release");
    if (JOB_MODIFY_HAS_MESSAGE)
        tell_user(message, &error);
    slurm_info("job_submit/cbm: refused a change by user %u: %s", submitter, error.message);
    return ESLURM_ACCESS_DENIED;
}
