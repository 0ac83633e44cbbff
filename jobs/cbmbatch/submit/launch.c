/* One round of submissions, and the job that will start the next. */
#include "jobs/cbmbatch/submit/launch.h"

#include "common/text.h"
#include "jobs/cbmbatch/dataset/follow_up.h"
#include "jobs/cbmbatch/dataset/liveness.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/dataset/retry.h"
#include "jobs/cbmbatch/dataset/wording.h"

#include <stdlib.h>

/* The follow-up job is queued before the arrays, so that they cannot take the last place that a
 * limit leaves. It is told later what to wait for; if that never happens, it starts by itself. */
#define PROVISIONAL_START "--begin=now+60"

enum {
    SHORTEST_PAUSE_SECONDS = 2,
    LONGEST_PAUSE_SECONDS = 600,
    PATIENCE_SECONDS = 7 * 24 * 3600
};

struct successor {
    int64_t job_id; /* UNKNOWN if there is none, for the reason in `error` */
    bool is_new;
    struct error error;
};

static void list_open_jobs(const struct dataset *dataset, struct words *jobs)
{
    for (size_t i = 0; i < dataset->count; i++) {
        const struct attempt *latest = archive_latest(&dataset->archives[i]);
        if (!latest || !state_is_active(latest->state) || latest->job_id == UNKNOWN)
            continue;
        char id[24];
        snprintf(id, sizeof id, "%lld", (long long)latest->job_id);
        if (!words_has(jobs, id))
            words_add(jobs, id);
    }
}

/* Queues a job of that kind unless there is one that serves. Returns 1 if it has, else 0 or -1. */
static int ensure_job(const struct dataset *dataset, enum follow_up_kind kind,
                      const json_t *sbatch_options, int64_t *job_id, struct error *error)
{
    struct slurm_queue queue = {0};
    int status = slurm_queue_read(&queue, dataset->manifest.owner_uid, error);
    const struct slurm_task *found = follow_up_find(&queue, dataset->directory, kind);
    if (found && found->phase == JOB_WAITING) {
        *job_id = found->job_id;
    } else if (status == 0) {
        struct words options = {0};
        words_add_json(&options, sbatch_options);
        const struct follow_up job = {&dataset->manifest, dataset->directory,
                                      dataset->configuration, &options};
        status = kind == FOLLOW_UP_AFTER_OK
                     ? follow_up_submit_after_ok(&job, job_id, error)
                     : follow_up_submit(&job, PROVISIONAL_START, job_id, error);
        status = status < 0 ? -1 : 1;
        words_free(&options);
    }
    slurm_queue_free(&queue);
    return status;
}

static int finish(const struct dataset *dataset, struct plan *plan, struct error *error)
{
    retry_prune(plan, dataset);
    if (plan_save(plan, dataset->directory, error) < 0)
        return -1;
    if (!plan->after_ok)
        return 0;
    if (overview_of(dataset).unsettled > 0) {
        program_say(
            "%s: the command of --after-ok waits until a rerun has left all done or excluded",
            dataset->name);
        return 0;
    }
    int64_t job_id = UNKNOWN;
    int status = ensure_job(dataset, FOLLOW_UP_AFTER_OK,
                            json_object_get(plan->after_ok, "sbatch_options"), &job_id, error);
    if (status >= 0)
        program_say("%s: job %lld runs the command of --after-ok", dataset->name,
                    (long long)job_id);
    return status < 0 ? -1 : 0;
}

static void reserve_successor(struct successor *successor, const struct dataset *dataset,
                              const struct plan *plan)
{
    int status = ensure_job(dataset, FOLLOW_UP_RECONCILE, plan->sbatch_options, &successor->job_id,
                            &successor->error);
    successor->is_new = status > 0;
    if (status < 0)
        successor->job_id = UNKNOWN;
}

/* Since an attempt was last queued or has ended, or the user has last asked. */
static int64_t idle_seconds(const struct dataset *dataset, const struct plan *plan)
{
    int64_t last = plan->requested_at;
    for (size_t i = 0; i < dataset->count; i++) {
        const struct attempt *latest = archive_latest(&dataset->archives[i]);
        if (latest && latest->queued_at > last)
            last = latest->queued_at;
        if (latest && latest->finished_at > last)
            last = latest->finished_at;
    }
    return (time_now() - last) / 1000;
}

/* Rounds that achieve nothing come ever more seldom: each leaves a job in Slurm's memory. */
static void release_successor(const struct successor *successor, const struct round *round,
                              int64_t idle)
{
    int64_t pause = round->submitted > 0 ? 0 : SHORTEST_PAUSE_SECONDS + (idle > 0 ? idle / 2 : 0);
    struct error ignored; /* it has started already, or will */
    slurm_reschedule(successor->job_id, &round->jobs,
                     pause < LONGEST_PAUSE_SECONDS ? (int)pause : LONGEST_PAUSE_SECONDS, &ignored);
}

/* A request that Slurm will never take is given up; its archives keep their states. */
static int submit_requests(struct round *round, struct plan *plan, size_t first,
                           struct error *error)
{
    for (size_t i = first; i < plan->count; i++) {
        if (submit_arrays(round, &plan->requests[i], error) == 0)
            continue;
        if (slurm_refusal_of(error) != REFUSAL_FINAL)
            return -1;
        plan->requests[i].count = 0;
        if (round->mode != LAUNCH_FOLLOW_UP)
            return -1;
        program_say("%s: giving up: %s", round->dataset->name, error->message);
    }
    return 0;
}

/* `error` says why they were left. */
static int report_rest(const struct dataset *dataset, size_t left,
                       const struct successor *successor, struct error *error)
{
    if (successor->job_id != UNKNOWN && slurm_refusal_of(error) != REFUSAL_FINAL) {
        program_say("%s: %s did not fit, and job %lld will submit them when there is room: %s",
                    dataset->name, text_count(left).text, (long long)successor->job_id,
                    error->message);
        return 0;
    }
    error->kind = ERROR_TRY_AGAIN;
    return error_remedy(error, "%s did not fit; when the queue has room: cbmbatch rerun %s",
                        text_count(left).text, typed_name(dataset).text);
}

static int run_round(struct round *round, struct plan *plan, size_t first, size_t due,
                     struct error *error)
{
    const struct dataset *dataset = round->dataset;
    struct successor successor;
    reserve_successor(&successor, dataset, plan);
    /* The plugin looks the dataset up in the database, which the nodes may not reach. */
    round->uses_plugins = due > 0 && dataset->is_mirrored && slurm_has_job_options();
    round->room = slurm_room(&round->cluster, due);
    int status = submit_requests(round, plan, first, error);
    if (status < 0 && round->mode == LAUNCH_NEWEST && round->submitted == 0 &&
        slurm_refusal_of(error) != REFUSAL_LIMIT) {
        if (successor.is_new)
            slurm_cancel_job(successor.job_id, &successor.error);
        return -1;
    }

    struct error saving;
    if (plan_save(plan, dataset->directory, &saving) < 0) {
        *error = saving;
        return -1;
    }
    if (successor.job_id != UNKNOWN)
        release_successor(&successor, round, idle_seconds(dataset, plan));
    else
        program_say("%s: warning: without a follow-up job there are no retries, and only "
                    "'cbmbatch status' notices a task that dies: %s",
                    dataset->name, successor.error.message);
    return status < 0 ? report_rest(dataset, due - round->submitted, &successor, error) : 0;
}

static int show_round(struct round *round, const struct request *request, size_t due,
                      struct error *error)
{
    round->uses_plugins = slurm_has_job_options();
    round->room = slurm_room(&round->cluster, due);
    if (submit_arrays(round, request, error) == 0)
        return 0;
    if (slurm_refusal_of(error) != REFUSAL_LIMIT)
        return -1;
    program_say("%s: %s more would follow when there is room: %s", round->dataset->name,
                text_count(due - round->submitted).text, error->message);
    return 0;
}

static int read_cluster(struct slurm_cluster *cluster, struct error *error)
{
    if (slurm_cluster_read(cluster, error) < 0)
        return error_remedy(error, "try again when Slurm answers, or run here with --local");
    if (cluster->largest_array > 0)
        return 0;
    error_set(error, ERROR_UNAVAILABLE, "this Slurm allows no job arrays (MaxArraySize=0)");
    return error_remedy(error, "run with --local, inside a job of your own if need be");
}

int launch_on_slurm(struct dataset *dataset, struct plan *plan, enum launch_mode mode,
                    struct error *error)
{
    struct round round = {.dataset = dataset, .mode = mode};
    list_open_jobs(dataset, &round.jobs);
    size_t first = mode == LAUNCH_FOLLOW_UP ? 0 : plan->count - 1;
    size_t due = retry_count_due(dataset, plan->requests + first, plan->count - first);
    int status;
    if (due == 0 && round.jobs.count == 0)
        status = mode == LAUNCH_DRY_RUN ? 0 : finish(dataset, plan, error);
    else if (round.jobs.count == 0 && idle_seconds(dataset, plan) > PATIENCE_SECONDS)
        status = error_set(error, ERROR_TRY_AGAIN, "%s: giving up after a week without room",
                           dataset->name);
    else if ((status = read_cluster(&round.cluster, error)) == 0)
        status = mode == LAUNCH_DRY_RUN ? show_round(&round, &plan->requests[first], due, error)
                                        : run_round(&round, plan, first, due, error);
    words_free(&round.jobs);
    return status;
}
