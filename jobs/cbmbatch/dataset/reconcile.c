#include "jobs/cbmbatch/dataset/reconcile.h"

#include "jobs/cbmbatch/dataset/adopt.h"
#include "jobs/cbmbatch/dataset/follow_up.h"
#include "jobs/cbmbatch/dataset/leftovers.h"
#include "jobs/cbmbatch/dataset/output_check.h"
#include "jobs/cbmbatch/dataset/retry.h"
#include "jobs/cbmbatch/parallel.h"
#include "jobs/cbmbatch/record/attempt_file.h"
#include "jobs/cbmbatch/record/causes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct submissions {
    struct submission *items;
    size_t count;
};

static int load_submissions(struct submissions *submissions, const char *directory,
                            struct error *error)
{
    struct path_list ids = {0};
    int status = submission_list(directory, &ids, error);
    if (status == 0 && !(submissions->items = calloc(ids.count + 1, sizeof *submissions->items)))
        status = error_no_memory(error);
    for (size_t i = 0; status == 0 && i < ids.count; i++)
        status = submission_load(&submissions->items[submissions->count++], directory, ids.paths[i],
                                 error);
    path_list_free(&ids);
    return status;
}

static int take_name(struct dataset *dataset, const char *name, struct error *error)
{
    char *ending;
    size_t excluded = strtoul(name, &ending, 10);
    if (ending != name && strcmp(ending, EXCLUSION_ENDING) == 0 && excluded < dataset->count)
        dataset->archives[excluded].excluded = true;

    int64_t position, number;
    const char *rest = attempt_parse_name(name, &position, &number);
    enum stage stage = rest ? attempt_parse_ending(rest) : STAGE_NONE;
    enum mark mark = rest && stage == STAGE_NONE ? mark_parse_ending(rest) : MARK_COUNT;
    if ((stage == STAGE_NONE && mark == MARK_COUNT) || (size_t)position >= dataset->count)
        return 0;
    struct tracked_attempt *tracked = dataset_attempt(dataset, position, number, error);
    if (tracked && stage > tracked->on_disk)
        tracked->on_disk = stage;
    if (tracked && mark < MARK_COUNT)
        tracked->marks.has[mark] = true;
    return tracked ? 0 : -1;
}

/* Reads only the files that are ahead of the database. */
static int read_new_files(void *context, size_t position, struct error *error)
{
    const struct dataset *dataset = context;
    const struct archive *archive = &dataset->archives[position];
    for (size_t k = 0; k < archive->attempt_count; k++) {
        struct tracked_attempt *tracked = &archive->attempts[k];
        if (tracked->on_disk <= tracked->attempt.stage)
            continue;
        tracked->changed = true;
        if (attempt_read(dataset->row.directory, &tracked->attempt, tracked->on_disk, error) < 0)
            return -1;
    }
    return 0;
}

static int read_attempts(struct dataset *dataset, const struct path_list *names,
                         struct error *error)
{
    for (size_t i = 0; i < dataset->count; i++)
        dataset->archives[i].excluded = false;
    for (size_t i = 0; i < names->count; i++)
        if (take_name(dataset, names->paths[i], error) < 0)
            return -1;
    return parallel_for_each(dataset->count, read_new_files, dataset, error);
}

/* Whoever wrote a submission without a job id was killed before sbatch answered. */
static int settle_submission(struct dataset *dataset, struct submission *submission,
                             struct judge *judge, struct error *error)
{
    const struct slurm_queue *queue = judge_queue(judge);
    if (!queue || !judge_is_on_cluster(judge, submission->cluster)) {
        judge->in_doubt = true;
        return 0;
    }
    for (size_t i = 0; i < queue->count; i++) {
        if (strstr(queue->tasks[i].command, submission->id)) {
            submission->job_id = queue->tasks[i].job_id;
            return submission_save(submission, dataset->row.directory, error);
        }
    }
    submission->count = 0;
    return submission_withdraw(submission, dataset->row.directory, error);
}

static int take_reservations(struct dataset *dataset, const struct submission *submission,
                             struct error *error)
{
    for (size_t i = 0; i < submission->count; i++) {
        const struct reservation *task = &submission->tasks[i];
        struct tracked_attempt *tracked =
            dataset_attempt(dataset, task->position, task->number, error);
        if (!tracked)
            return -1;
        if (tracked->on_disk != STAGE_NONE)
            continue;
        tracked->on_disk = STAGE_QUEUED;
        struct attempt *attempt = &tracked->attempt;
        if (attempt->stage <= STAGE_QUEUED && (attempt->job_id != submission->job_id ||
                                               strcmp(attempt->submission, submission->id) != 0)) {
            attempt_free(attempt);
            *attempt = submission_attempt(submission, i);
            tracked->changed = true;
        }
    }
    return 0;
}

static void drop_withdrawn(struct archive *archive)
{
    for (; archive->attempt_count > 0; archive->attempt_count--) {
        struct tracked_attempt *last = &archive->attempts[archive->attempt_count - 1];
        if (last->on_disk != STAGE_NONE || last->attempt.stage > STAGE_QUEUED)
            return;
        attempt_free(&last->attempt);
        archive->has_withdrawn = true;
    }
}

static void judge_one(struct dataset *dataset, struct tracked_attempt *tracked, struct judge *judge)
{
    struct attempt *attempt = &tracked->attempt;
    while (attempt->stage != STAGE_NONE) {
        struct verdict verdict = judge_attempt(judge, attempt);
        if (!verdict.cause)
            return;
        tracked->changed = true;
        if (dataset->lock < 0) {
            /* The task may have finished after the folder was listed. */
            struct error ignored;
            if (attempt_update(dataset->row.directory, attempt, &ignored) == 0)
                verdict_apply(&verdict, attempt);
            return;
        }
        const struct attempt before = *attempt;
        int status = verdict_record(&verdict, dataset->row.directory, attempt, &dataset->doubt);
        dataset->in_doubt |= status < 0;
        /* Files that have moved on are judged anew, unless another job has written them. */
        if (status <= 0 || !attempts_share_a_job(&before, attempt))
            return;
    }
}

/* A dataset that is finished needs no Slurm. */
static bool may_have_jobs(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->count; i++)
        if (!state_is_settled(archive_state(&dataset->archives[i])) ||
            archive_keeps_result(&dataset->archives[i]))
            return true;
    return false;
}

/* A plan counts only while there is a job to follow it, or may be. */
static void count_planned(struct dataset *dataset, struct judge *judge)
{
    const struct slurm_queue *queue = judge_queue(judge);
    const struct slurm_task *job =
        queue ? follow_up_find(queue, dataset->row.directory, FOLLOW_UP_RECONCILE) : NULL;
    struct plan plan = {0};
    struct error ignored;
    if ((job || !queue) && plan_load(&plan, dataset->row.directory, &ignored) == 0)
        dataset->planned = retry_count_due(dataset, plan.requests, plan.count);
    plan_free(&plan);
    dataset->follow_up_job = job ? job->job_id : 0;
    judge->in_doubt |= !queue && dataset->planned > 0;
}

static bool has_open_attempts(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->count; i++)
        if (state_is_active(archive_state(&dataset->archives[i])))
            return true;
    return false;
}

static int reconcile(struct dataset *dataset, enum reconcile_depth depth, struct judge *judge,
                     struct submissions *submissions, struct path_list *names, struct error *error)
{
    /* The record is read before Slurm is asked: see struct judge. */
    const char *directory = dataset->row.directory;
    if (load_submissions(submissions, directory, error) < 0 ||
        folder_list(record_path(directory, "attempts").text, names, error) < 0 ||
        read_attempts(dataset, names, error) < 0)
        return -1;
    for (size_t i = 0; i < submissions->count; i++) {
        struct submission *submission = &submissions->items[i];
        if (!submission->local && submission->job_id == UNKNOWN && dataset->lock >= 0 &&
            depth > RECONCILE_FILES && settle_submission(dataset, submission, judge, error) < 0)
            return -1;
        if (take_reservations(dataset, submission, error) < 0)
            return -1;
    }
    for (size_t i = 0; i < dataset->count; i++) {
        struct archive *archive = &dataset->archives[i];
        drop_withdrawn(archive);
        for (size_t k = 0; depth > RECONCILE_FILES && k < archive->attempt_count; k++)
            judge_one(dataset, &archive->attempts[k], judge);
    }
    inspect_dataset(dataset);
    if (depth == RECONCILE_QUEUE && may_have_jobs(dataset)) {
        if (judge_queue(judge) &&
            adopt_waiting_tasks(dataset, judge, submissions->items, submissions->count, error) < 0)
            return -1;
        count_planned(dataset, judge);
    }
    if (judge->in_doubt) {
        dataset->in_doubt = true;
        dataset->doubt = judge->doubt;
    }
    if (dataset->lock >= 0)
        remove_leftovers(dataset, names);
    if (!dataset->is_mine || !dataset->database)
        return 0;
    bool checked = depth > RECONCILE_FILES ? !judge->in_doubt : !has_open_attempts(dataset);
    return dataset_save(dataset, checked, error);
}

/* Without its record a dataset cannot go on, but its rows must not stay done or running. Nothing of
 * this is final, because the folder may come back. */
static void reconcile_without_record(struct dataset *dataset)
{
    bool holds_another = dataset->manifest.header;
    struct error ignored;
    if (dataset_load_index(dataset, &ignored) < 0)
        return;
    struct judge judge = {
        .directory = dataset->row.directory, .owner_uid = geteuid(), .sees_all_jobs = true};
    for (size_t i = 0; i < dataset->count; i++) {
        struct archive *archive = &dataset->archives[i];
        if (archive->attempt_count == 0)
            continue;
        struct tracked_attempt *latest = &archive->attempts[archive->attempt_count - 1];
        if (archive_last_done(archive) && !archive->found.flaw) {
            inspect_archive(dataset, i);
            archive->found.flaw = holds_another ? CAUSE_OUTPUT_MISSING : archive->found.flaw;
        }
        if (state_is_active(latest->attempt.state)) {
            struct verdict verdict = judge_attempt(&judge, &latest->attempt);
            latest->changed = verdict.cause;
            if (verdict.cause)
                verdict_apply(&verdict, &latest->attempt);
        }
    }
    judge_free(&judge);
    dataset_save(dataset, false, &ignored);
}

int dataset_reconcile(struct dataset *dataset, enum reconcile_depth depth, struct error *error)
{
    int status = dataset_load(dataset, error);
    if (status < 0 && error->kind == ERROR_MISSING_INPUT && dataset->is_mine && dataset->database)
        reconcile_without_record(dataset);
    if (status != 0)
        return status < 0 ? -1 : 0;
    struct judge judge = {.directory = dataset->row.directory,
                          .owner_uid = dataset->manifest.owner_uid,
                          .sees_all_jobs = dataset->is_mine};
    struct submissions submissions = {0};
    struct path_list names = {0};
    status = reconcile(dataset, depth, &judge, &submissions, &names, error);
    path_list_free(&names);
    for (size_t i = 0; i < submissions.count; i++)
        submission_free(&submissions.items[i]);
    free(submissions.items);
    judge_free(&judge);
    return status;
}
