/* The verdicts on answers of squeue that a sandbox cannot easily be made to give. */
#include "tests/unit/jobs/scratch.h"

#include "jobs/cbmbatch/dataset/liveness.h"
#include "jobs/cbmbatch/file_system.h"
#include "jobs/cbmbatch/record/causes.h"

struct example {
    enum stage stage;
    const char *own_cause, *state, *restart_count, *script, *cluster;
    const char *verdict; /* "" for none */
};

static const struct example examples[] = {
    {STAGE_START, "", "RUNNING", "0", "s1", "here", ""},
    {STAGE_START, "", "COMPLETING", "0", "s1", "here", ""},
    {STAGE_START, "", "SUSPENDED", "0", "s1", "here", ""},
    {STAGE_START, "", "STATE_OF_A_LATER_SLURM", "0", "s1", "here", ""},
    {STAGE_START, "", "OUT_OF_MEMORY", "0", "s1", "here", CAUSE_OUT_OF_MEMORY},
    {STAGE_START, "", "PREEMPTED", "0", "s1", "here", CAUSE_PREEMPTED},
    {STAGE_START, "", "COMPLETED", "0", "s1", "here", CAUSE_KILLED},
    {STAGE_START, "", "RUNNING", "1", "s1", "here", CAUSE_REQUEUED},
    {STAGE_START, "", "COMPLETING", "1", "s1", "here", ""},
    {STAGE_START, "", "RUNNING", "0", "unrelated", "here", CAUSE_LOST},
    {STAGE_START, "", "FAILED", "0", "s1", "elsewhere", ""},
    {STAGE_QUEUED, "", "PENDING", "1", "s1", "here", ""},
    {STAGE_QUEUED, "", "BOOT_FAIL", "0", "s1", "here", CAUSE_NODE_FAILURE},
    {STAGE_RESULT, CAUSE_KILLED, "OUT_OF_MEMORY", "0", "s1", "here", CAUSE_OUT_OF_MEMORY},
    {STAGE_RESULT, CAUSE_INTERRUPTED, "FAILED", "0", "s1", "here", ""},
    {STAGE_RESULT, CAUSE_INTERRUPTED, "FAILED", "0", "unrelated", "here", ""},
    {STAGE_RESULT, CAUSE_TRUNCATED, "CANCELLED", "0", "s1", "here", ""},
    {STAGE_RESULT, "", "TIMEOUT", "0", "s1", "here", ""},
};

static void verdicts_follow_slurm(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        const struct example *example = &examples[i];
        char *answer = NULL;
        assert_true(
            asprintf(
                &answer,
                "9\037N/A\0370\037RUNNING\037n1\037None\0371000\037/\037two\nlines\037a\037\036\n"
                "7\0373\037%s\037%s\037n1\037None\0371000\037/\037/out/%s.sbatch\037b\037x\ny\036",
                example->restart_count, example->state, example->script) > 0);
        struct liveness liveness = {.directory = "/absent",
                                    .sees_all_jobs = true,
                                    .asked_queue = true,
                                    .has_queue = true,
                                    .asked_cluster = true,
                                    .cluster.name = "here"};
        assert_int_equal(slurm_queue_parse(&liveness.queue, answer, &error), 0);
        struct attempt attempt = {
            .stage = example->stage, .submission = "s1", .job_id = 7, .task_id = 3};
        label_set(attempt.cause, example->own_cause);
        label_set(attempt.cluster, example->cluster);
        const char *cause = liveness_check(&liveness, &attempt).cause;
        if (strcmp(cause ? cause : "", example->verdict) != 0)
            fail_msg("example %zu gives %s", i, cause ? cause : "no verdict");
        liveness_free(&liveness);
    }
}

static void a_job_hidden_from_a_colleague_has_not_ended(void **state)
{
    (void)state;
    struct liveness liveness = {.directory = "/absent", .asked_queue = true, .has_queue = true};
    const struct attempt attempt = {.stage = STAGE_START, .job_id = 7};
    assert_null(liveness_check(&liveness, &attempt).cause);
    assert_true(liveness.in_doubt);
}

static struct liveness with_queue(const char *answer)
{
    struct liveness liveness = {.directory = "/absent",
                                .sees_all_jobs = true,
                                .asked_queue = true,
                                .has_queue = true,
                                .asked_cluster = true,
                                .cluster.name = "here"};
    assert_int_equal(slurm_queue_parse(&liveness.queue, strdup(answer), &error), 0);
    return liveness;
}

static void a_task_that_waited_long_is_cancelled_with_its_array(void **state)
{
    (void)state;
    struct liveness liveness = with_queue(
        "7\037N/A\0370\037CANCELLED\037\037None\0371000\037/\037/s1.sbatch\037a\037\036");
    struct attempt attempt = {.stage = STAGE_QUEUED, .submission = "s1", .job_id = 7};
    assert_string_equal(liveness_check(&liveness, &attempt).cause, CAUSE_CANCELLED);
    label_set(attempt.submission, "s2");
    assert_string_equal(liveness_check(&liveness, &attempt).cause, CAUSE_LOST);
    liveness_free(&liveness);
}

static void a_task_that_is_gone_before_its_turn_was_cancelled(void **state)
{
    (void)state;
    struct liveness liveness = with_queue(
        "7\0373\0370\037PENDING\037\037Priority\0371000\037/\037/s1.sbatch\037a\037\036");
    struct attempt attempt = {.stage = STAGE_QUEUED, .submission = "s1", .job_id = 7, .task_id = 4};
    assert_string_equal(liveness_check(&liveness, &attempt).cause, CAUSE_CANCELLED);
    attempt.task_id = 2;
    assert_string_equal(liveness_check(&liveness, &attempt).cause, CAUSE_LOST);
    liveness_free(&liveness);
}

static void a_plain_job_is_known_by_its_script_and_time(void **state)
{
    (void)state;
    const struct slurm_task own = {.submitted_at = 5000, .command = "/unpack.sbatch out"};
    struct attempt attempt = attempt_new(0, 1);
    attempt.restart_count = 0;
    attempt.started_at = 6000;
    struct slurm_task task = own;
    assert_true(attempt_is_of_job(&attempt, &task));
    task.submitted_at += 3600000;
    assert_false(attempt_is_of_job(&attempt, &task));

    attempt_take_job(&attempt, &own);
    assert_true(attempt_is_of_job(&attempt, &own));
    task.submitted_at = 6000;
    assert_false(attempt_is_of_job(&attempt, &task));
    task.restart_count = 1;
    assert_true(attempt_is_of_job(&attempt, &task));
    task.command = "/thesis.sbatch";
    assert_false(attempt_is_of_job(&attempt, &task));
}

static void locks_reach_as_the_mount_says(void **state)
{
    (void)state;
    static const struct {
        const char *type, *options;
        enum lock_reach reach;
    } mounts[] = {
        {"ext4", "rw", LOCKS_ON_THIS_DISK},
        {"nfs4", "rw,vers=4.2,local_lock=none", LOCKS_REACH_ALL_NODES},
        {"nfs", "rw,local_lock=posix", LOCKS_REACH_ALL_NODES},
        {"nfs", "rw,nolock,local_lock=all", LOCKS_STAY_ON_A_NODE},
        {"nfs4", "rw,local_lock=flock,hard", LOCKS_STAY_ON_A_NODE},
        {"lustre", "rw,flock,lazystatfs", LOCKS_REACH_ALL_NODES},
        {"lustre", "rw,localflock", LOCKS_STAY_ON_A_NODE},
        {"gpfs", "rw", LOCKS_STAY_ON_A_NODE},
    };
    for (size_t i = 0; i < sizeof mounts / sizeof *mounts; i++) {
        const struct mntent mount = {.mnt_type = (char *)mounts[i].type,
                                     .mnt_opts = (char *)mounts[i].options};
        assert_int_equal(mount_lock_reach(&mount), mounts[i].reach);
    }
}

static void an_answer_in_another_format_is_not_an_empty_queue(void **state)
{
    (void)state;
    struct slurm_queue queue;
    assert_error(slurm_queue_parse(&queue, strdup("7_3  main  run  R  0:01"), &error),
                 ERROR_UNAVAILABLE, "unknown format");
    slurm_queue_free(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_follow_slurm),
        cmocka_unit_test(a_job_hidden_from_a_colleague_has_not_ended),
        cmocka_unit_test(a_task_that_waited_long_is_cancelled_with_its_array),
        cmocka_unit_test(a_task_that_is_gone_before_its_turn_was_cancelled),
        cmocka_unit_test(a_plain_job_is_known_by_its_script_and_time),
        cmocka_unit_test(locks_reach_as_the_mount_says),
        cmocka_unit_test(an_answer_in_another_format_is_not_an_empty_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
