#include "common/process.h"

#include "tests/unit/common/support/testing.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})

static struct process_output output;

static void collect(struct process_spec spec)
{
    struct error error;
    process_output_free(&output);
    assert_int_equal(process_collect(&spec, &output, &error), 0);
}

static void both_streams_and_the_end_are_kept(void **state)
{
    (void)state;
    collect((struct process_spec){.words = SHELL("cat; echo one; echo two >&2; exit 3"),
                                  .seconds = 60});
    assert_string_equal(output.out, "one");
    assert_string_equal(output.err, "two");
    assert_true(output.exit_code == 3 && !output.signal && !output.timed_out);

    collect((struct process_spec){.words = SHELL("echo one; echo two >&2; kill $$"),
                                  .merges_output = true});
    assert_string_equal(output.out, "one\ntwo");
    assert_true(output.exit_code == EXIT_SIGNAL_BASE + SIGTERM && output.signal == SIGTERM);
}

static void the_limit_holds_for_a_program_that_ignores_signals(void **state)
{
    (void)state;
    collect((struct process_spec){.words = SHELL("trap '' ALRM TERM; echo begun; sleep 600"),
                                  .seconds = 1,
                                  .has_own_group = true});
    assert_true(output.timed_out && output.signal == SIGKILL);
    assert_string_equal(output.out, "begun");
}

static bool set_word(const void *word)
{
    errno = EPERM;
    return word && setenv("WORD", word, 1) == 0;
}

static void only_the_child_is_prepared_and_a_failure_says_why(void **state)
{
    (void)state;
    collect(
        (struct process_spec){.words = SHELL("echo $WORD"), .prepare = set_word, .context = "set"});
    assert_string_equal(output.out, "set");
    assert_null(getenv("WORD"));

    collect((struct process_spec){.words = SHELL("echo ran"), .prepare = set_word});
    assert_int_equal(output.exit_code, EXIT_NOT_STARTED);
    assert_string_equal(output.out, "");
    assert_string_equal(output.err, "cannot run sh: Operation not permitted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_streams_and_the_end_are_kept),
        cmocka_unit_test(the_limit_holds_for_a_program_that_ignores_signals),
        cmocka_unit_test(only_the_child_is_prepared_and_a_failure_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
