# The test runner, on a little project of its own. It must never count a fault as a success.

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p tests/some tests/unit/some build/{.,sanitized}/tests/unit/some
    cp -r "$BATS_TEST_DIRNAME/../../scripts" .
    ln -s "$CBM_BIN/../lib" build/lib
}

# bats_suite NAME BODY...: one test per body, named "case 1", "case 2" and so on.
bats_suite() {
    local number
    for ((number = 1; number < $#; number++)); do
        printf '@%s "case %d" {\n%s\n}\n' test $number "${*:number+1:1}"
    done >"tests/some/$1.bats"
}

# unit_suite BODY: a test that passes, one with this body, and another that passes.
unit_suite() {
    local source=tests/unit/some/small_test.c
    printf '#include <%s.h>\n' setjmp stdarg stddef stdint stdio stdlib cmocka >$source
    cat >>$source <<END
static void fine(void **state) { assert_non_null(state); }
static void in_question(void **state) { $1; }
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fine), cmocka_unit_test(in_question), cmocka_unit_test(fine)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
END
    cc $source -o build/${source%.c} -lcmocka
    cc -fsanitize=address $source -o build/sanitized/${source%.c} -lcmocka
}

# counts STATUS LAST_LINE [VARIABLE=VALUE...]
counts() {
    run "-$1" env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" ONLY=^tests/ "${@:3}" scripts/run-tests
    prints "$2" echo "${lines[-1]}"
}

@test "the last line counts, and names skipped tests only if there are some" {
    bats_suite a true true
    unit_suite 'assert_true(1)'
    counts 0 '8 passed, 0 failed'
    bats_suite b 'skip because'
    unit_suite 'skip()'
    counts 0 '6 passed, 0 failed, 3 skipped'
    [[ $output == *"skip because"* ]]
}

@test "failed tests are counted and shown" {
    bats_suite a true 'echo the reason; false'
    unit_suite 'fail()'
    counts 1 '5 passed, 3 failed'
    [[ $output == *"the reason"* && $output == *in_question* ]]
}

@test "a program that crashes, ends early, leaks or is missing has failed" {
    unit_suite 'fflush(NULL); abort()'
    counts 1 '2 passed, 2 failed'
    unit_suite 'exit(0)'
    counts 1 '2 passed, 2 failed'
    unit_suite 'for (int i = 0; i < 9; i++) assert_non_null(malloc(8))'
    counts 1 '6 passed, 1 failed'
    rm build/tests/unit/some/small_test
    counts 1 '3 passed, 2 failed'
}

@test "a bats file that dies or holds no test has failed" {
    bats_suite killed true 'kill -KILL $$'
    counts 1 '1 passed, 1 failed'
    bats_suite empty
    counts 1 '1 passed, 2 failed'
}

# A suite that leaves one process in a session of its own, and waits for another.
hanging_suite() {
    bats_suite hangs "setsid sleep 600 & echo \$! >>$PWD/left; sleep 600 & echo \$! >>$PWD/left; wait"
}

none_is_left() {
    local process
    (($(wc -l <left) == 2)) || return
    while read -r process; do
        [[ ! -e /proc/$process ]] || return
    done <left
}

@test "a suite that runs out of time has failed, and leaves no process behind" {
    hanging_suite
    counts 1 '0 passed, 1 failed' SECONDS_PER_SUITE=5
    none_is_left
}

@test "nor does one whose runner is stopped" {
    hanging_suite
    env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" BUILD="$PWD/build" ONLY= \
        scripts/run-suite tally tests/some/hangs.bats 3>&- &
    wait_until 20 prints 2 grep -c . left
    kill $!
    wait_until 20 none_is_left
}

@test "ONLY selects suites and single tests, and must match something" {
    bats_suite a true false
    unit_suite 'assert_true(1)'
    counts 0 '1 passed, 0 failed' 'ONLY=case 1'
    counts 1 '1 passed, 1 failed' ONLY=a.bats
    counts 0 '6 passed, 0 failed' ONLY=in_question
    counts 64 "run-tests: no suite and no test matches 'absent'" ONLY=absent
}

@test "golden cases that are not there are skipped" {
    counts 0 '0 passed, 0 failed, 10 skipped' ONLY=golden GOLDEN_CHECKER=absent
}
