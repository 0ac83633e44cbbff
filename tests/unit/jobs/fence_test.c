/* The races between tasks and those who end their attempts, played step by step. */
#include "tests/unit/jobs/scratch.h"

#include "jobs/cbmbatch/dataset/liveness.h"
#include "jobs/cbmbatch/record/attempt_file.h"
#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/record/marks.h"
#include "jobs/cbmbatch/task/claim.h"

#include <sys/wait.h>

static char input[] = "/absent.tsa", output[] = "a.h5";
static struct manifest_archive archive = {.path = input, .output = output};
static const struct manifest manifest = {.archives = &archive, .count = 1};

static int enter(void **state)
{
    return scratch_enter(state) < 0 ? -1 : record_create(".", &error);
}

static struct attempt task_of(const char *submission, int64_t number, int64_t restart_count)
{
    struct attempt attempt = attempt_new(0, number);
    label_set(attempt.submission, submission);
    attempt.job_id = 7;
    attempt.task_id = 0;
    attempt.restart_count = restart_count;
    return attempt;
}

static int claim(struct attempt *attempt)
{
    return claim_attempt(".", &manifest, attempt, &error);
}

static void make_output(struct attempt *attempt, const char *text)
{
    write_text(path_join(attempt_work_folder(".", attempt).text, output).text, text);
    attempt->stage = STAGE_RESULT;
    attempt->output_bytes = (int64_t)strlen(text);
    attempt_set_outcome(attempt, NULL, NULL);
}

static void assert_output(const char *expected)
{
    size_t size;
    char *text = file_read(output, 100, &size, &error);
    assert_non_null(text);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_cause(int64_t number, const char *cause)
{
    struct attempt recorded = attempt_new(0, number);
    assert_int_equal(attempt_update(".", &recorded, &error), 1);
    assert_true(recorded.stage >= STAGE_RESULT);
    assert_string_equal(recorded.cause, cause);
    attempt_free(&recorded);
}

static void one_of_many_processes_starts_an_attempt(void **state)
{
    (void)state;
    int start[2], winners = 0, status;
    assert_int_equal(pipe(start), 0);
    for (int i = 0; i < 16; i++) {
        if (fork() == 0) {
            char nothing;
            close(start[1]);
            struct attempt attempt = task_of("s", 1, 0);
            _exit(read(start[0], &nothing, 1) == 0 ? claim(&attempt) : 2);
        }
    }
    close(start[0]);
    close(start[1]);
    while (wait(&status) > 0) {
        assert_in_range(WEXITSTATUS(status), 0, 1);
        winners += status == 0;
    }
    assert_int_equal(winners, 1);
}

static void a_requeued_job_fences_its_earlier_self(void **state)
{
    (void)state;
    struct attempt first = task_of("s", 1, 0), second = task_of("s", 1, 1);
    assert_int_equal(claim(&first), 0);
    make_output(&first, "late");
    assert_int_equal(claim(&second), 0);
    assert_int_equal(second.number, 2);
    make_output(&second, "newer");
    assert_int_equal(attempt_publish(".", &second, output, &error), 0);

    assert_int_equal(attempt_publish(".", &first, output, &error), 1);
    assert_int_not_equal(access(attempt_work_folder(".", &first).text, F_OK), 0);
    assert_output("newer");
    assert_cause(1, CAUSE_REQUEUED);

    struct attempt third = task_of("s", 1, 2);
    assert_int_equal(claim(&third), 1);
    assert_string_equal(error.message, "it is done");
}

static void an_attempt_that_was_ended_in_the_queue_never_starts(void **state)
{
    (void)state;
    struct attempt queued = task_of("s", 1, 0), task = queued, next = task_of("t", 2, 0);
    queued.stage = STAGE_QUEUED;
    assert_int_equal(
        verdict_record(&(struct verdict){.cause = CAUSE_CANCELLED}, ".", &queued, &error), 0);
    attempt_free(&queued);
    assert_int_equal(claim(&task), 1);

    assert_int_equal(claim(&next), 0);
    struct attempt requeued = task_of("s", 1, 1);
    assert_int_equal(claim(&requeued), 1);
    assert_string_equal(error.message, "another job has taken it over");
}

static void the_tasks_own_result_wins_if_it_is_first(void **state)
{
    (void)state;
    struct attempt task = task_of("s", 1, 0);
    assert_int_equal(claim(&task), 0);
    struct attempt seen = task;
    make_output(&task, "whole");
    assert_int_equal(attempt_publish(".", &task, output, &error), 0);
    attempt_remove_work_folder(".", &task);

    attempt_set_outcome(&seen, CAUSE_LOST, "gone");
    assert_int_equal(attempt_close(".", &seen, &error), 0);
    assert_int_equal(seen.state, STATE_DONE);
}

static void a_task_that_dies_just_after_publishing_is_done(void **state)
{
    (void)state;
    struct attempt task = task_of("s", 1, 0);
    assert_int_equal(claim(&task), 0);
    struct attempt seen = task;
    make_output(&task, "whole");
    assert_int_equal(attempt_publish(".", &task, output, &error), 0);
    assert_int_equal(unlink("cbmbatch/attempts/0.1.result"), 0);

    assert_int_equal(verdict_record(&(struct verdict){.cause = CAUSE_KILLED}, ".", &seen, &error),
                     0);
    assert_cause(1, "");
    assert_output("whole");
}

static void a_task_that_dies_just_before_publishing_is_not(void **state)
{
    (void)state;
    struct attempt task = task_of("s", 1, 0);
    assert_int_equal(claim(&task), 0);
    struct attempt seen = task;
    make_output(&task, "whole");
    assert_int_equal(mkdir(output, 0777), 0);
    assert_error(attempt_publish(".", &task, output, &error), ERROR_WRITE, "a.h5: cannot write");

    assert_int_equal(verdict_record(&(struct verdict){.cause = CAUSE_KILLED}, ".", &seen, &error),
                     0);
    assert_cause(1, CAUSE_KILLED);
    attempt_free(&seen);
}

static void an_excluded_archive_is_left_alone(void **state)
{
    (void)state;
    struct attempt task = task_of("", 0, 0);
    assert_int_equal(exclusion_set(".", 0, true, &error), 0);
    assert_int_equal(claim(&task), 1);
    assert_int_equal(exclusion_set(".", 0, false, &error), 0);
    assert_int_equal(claim(&task), 0);
    assert_int_equal(task.number, 1);
}

static void save_result(const char *more_keys)
{
    char *text = NULL;
    assert_true(asprintf(&text,
                         "{\"format_version\": 1, \"position\": 0, \"number\": 1, \"state\": "
                         "\"failed\", \"cause\": \"killed\", %s, \"stage\": 3}",
                         more_keys) > 0);
    write_text(RECORD_FOLDER "/attempts/0.1.result", text);
    free(text);
}

static void a_result_with_a_damaged_summary_gets_its_verdict(void **state)
{
    (void)state;
    save_result("\"summary\": {\"digis\" 7}");
    struct attempt attempt = attempt_new(0, 1);
    assert_int_equal(attempt_read(".", &attempt, STAGE_RESULT, &error), 0);
    attempt.stage = STAGE_VERDICT;
    assert_int_equal(attempt_write(".", &attempt, &error), 0);
    attempt_free(&attempt);
}

static void no_attempt_has_values_that_the_database_refuses(void **state)
{
    (void)state;
    static char long_message[70000];
    snprintf(long_message, sizeof long_message, "\"message\": \"%*s\"", 66000, "");
    const char *const keys[] = {"\"truncated\": 1", "\"truncated\": 300",
                                "\"exit_code\": 2147483648", "\"restart_count\": 2147483648",
                                long_message};
    struct attempt attempt = attempt_new(0, 1);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        save_result(keys[i]);
        assert_int_equal(attempt_read(".", &attempt, STAGE_RESULT, &error), 0);
        assert_string_equal(attempt.cause, i == 0 ? CAUSE_KILLED : CAUSE_LOST);
    }
    json_t *summary = json_pack("{si}", "truncated", 300);
    attempt_take_counters(&attempt, summary);
    assert_int_equal(attempt.truncated, UNKNOWN);
    json_decref(summary);
    attempt_free(&attempt);
}

#define FENCE_TEST(test) cmocka_unit_test_setup_teardown(test, enter, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FENCE_TEST(one_of_many_processes_starts_an_attempt),
        FENCE_TEST(a_requeued_job_fences_its_earlier_self),
        FENCE_TEST(an_attempt_that_was_ended_in_the_queue_never_starts),
        FENCE_TEST(the_tasks_own_result_wins_if_it_is_first),
        FENCE_TEST(a_task_that_dies_just_after_publishing_is_done),
        FENCE_TEST(a_task_that_dies_just_before_publishing_is_not),
        FENCE_TEST(an_excluded_archive_is_left_alone),
        FENCE_TEST(a_result_with_a_damaged_summary_gets_its_verdict),
        FENCE_TEST(no_attempt_has_values_that_the_database_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
