/* cbm-epilog. It never fails: what it cannot clean up is logged, and swept later. */
#include "node/cleanup.h"
#include "node/hook.h"
#include "node/license_table.h"
#include "node/locks.h"
#include "node/segments.h"

/* The lock keeps the user's next job in its prolog, between the question and the sweep. */
static void sweep_segments(struct hook_run *run)
{
    struct node *node = &run->node;
    uid_t uid = run->record.uid;
    struct error error;
    int active = lock_take(node, LOCK_USER, uid, &error) < 0
                     ? -1
                     : job_record_user_is_active(uid, run->job_id, node->name, &error);
    size_t count = active == 0 ? segments_sweep(uid) : 0;
    lock_release(node, LOCK_USER, uid);
    if (active < 0)
        node_remark(node, "%s", error.message);
    if (count > 0)
        node_remark(node, "removed %zu shared memory segments", count);
}

/* The note serves even if Slurm does not answer. */
static void clean_own_job(struct hook_run *run)
{
    struct job_note note;
    struct error error;
    if (lock_take(&run->node, LOCK_JOB, run->job_id, &error) < 0)
        node_remark(&run->node, "%s", error.message);
    int found = job_note_read(&run->node.site, run->job_id, &note, &error);
    if (found < 0)
        node_remark(&run->node, "%s", error.message);
    run->is_ours = found != 0 || run->record.has_options;
    if (run->is_ours) {
        if (found > 0)
            run->uid = note.uid;
        run->outcome = run->has_record ? run->record.state : "FAILED";
        cleanup_job(&run->node, &note, run->outcome, true);
    }
    lock_release(&run->node, LOCK_JOB, run->job_id);
    job_note_free(&note);
}

static bool run_epilog(struct hook_run *run)
{
    license_table_catch_up(&run->node);
    clean_own_job(run);
    if (!run->has_record)
        return true;
    cleanup_sweep(&run->node, run->job_id, false);
    if (run->node.site.sweep_shared_memory)
        sweep_segments(run);
    return true;
}

int main(int argc, char **argv)
{
    static const struct hook epilog = {
        "cbm-epilog", "Cleans up after a job on its node, and closes its task's attempt.",
        run_epilog};
    hook_main(&epilog, argc, argv);
}
