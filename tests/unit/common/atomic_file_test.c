#include "common/atomic_file.h"

#include "tests/unit/common/support/testing.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct error error;

static int save(const char *path, const char *text)
{
    return atomic_file_save(path, text, strlen(text), true, &error);
}

static void start_writing(struct atomic_file *file, const char *path, const char *text)
{
    assert_int_equal(atomic_file_open(file, path, &error), 0);
    assert_int_equal(atomic_file_write(file, text, strlen(text), &error), 0);
}

static void kill_a_writer_of(const char *path)
{
    pid_t writer = fork();
    if (writer == 0) {
        struct atomic_file file;
        atomic_file_open(&file, path, &error);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(writer, NULL, 0), writer);
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static void the_name_appears_on_commit(void **state)
{
    (void)state;
    struct atomic_file file;
    start_writing(&file, "out", "one ");
    assert_int_equal(atomic_file_write(&file, "two", 3, &error), 0);
    assert_int_equal(access("out", F_OK), -1);
    assert_int_equal(atomic_file_commit(&file, false, &error), 0);
    atomic_file_discard(&file);
    assert_file_holds("out", "one two");
    assert_int_equal(count_entries("."), 1);
}

static void discarding_keeps_the_older_file(void **state)
{
    (void)state;
    struct atomic_file file = {0};
    atomic_file_discard(&file);
    write_file("out", "old");
    start_writing(&file, "out", "new");
    atomic_file_discard(&file);
    assert_file_holds("out", "old");
    assert_int_equal(count_entries("."), 1);
}

static void a_failed_write_keeps_the_older_file(void **state)
{
    (void)state;
    write_file("out", "old");
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    int result = save("out", "more than four bytes");
    setrlimit(RLIMIT_FSIZE, &before);

    assert_int_equal(result, -1);
    assert_int_equal(error.kind, ERROR_DISK_FULL);
    assert_file_holds("out", "old");
    assert_int_equal(count_entries("."), 1);
}

static void a_failed_commit_leaves_no_partial_file(void **state)
{
    (void)state;
    struct atomic_file file;
    start_writing(&file, "out", "new");
    assert_int_equal(mkdir("out", 0700), 0);
    assert_int_equal(atomic_file_commit(&file, true, &error), -1);
    assert_int_equal(error.kind, ERROR_WRITE);
    assert_int_equal(count_entries("."), 1);
}

static void two_writers_do_not_mix(void **state)
{
    (void)state;
    struct atomic_file first, second;
    start_writing(&first, "out", "the first");
    start_writing(&second, "out", "second");
    assert_int_equal(atomic_file_commit(&first, false, &error), 0);
    assert_file_holds("out", "the first");
    assert_int_equal(atomic_file_commit(&second, false, &error), 0);
    assert_file_holds("out", "second");
}

static void permissions_follow_the_umask(void **state)
{
    (void)state;
    mode_t before = umask(007);
    assert_int_equal(save("out", ""), 0);
    umask(before);
    struct stat status;
    assert_int_equal(stat("out", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0660);
}

static void a_link_stays_and_its_target_is_replaced(void **state)
{
    (void)state;
    assert_int_equal(mkdir("disk", 0700), 0);
    write_file("disk/target", "old");
    assert_int_equal(symlink("disk/target", "out"), 0);
    assert_int_equal(save("out", "new"), 0);
    assert_true(is_link("out"));
    assert_file_holds("disk/target", "new");
}

static void a_link_leads_to_a_target_that_is_still_missing(void **state)
{
    (void)state;
    assert_int_equal(mkdir("disk", 0700), 0);
    assert_int_equal(symlink("disk/next", "out"), 0);
    assert_int_equal(symlink("target", "disk/next"), 0);
    assert_int_equal(save("out", "new"), 0);
    assert_true(is_link("out"));
    assert_file_holds("disk/target", "new");
}

static void a_loop_of_links_is_refused(void **state)
{
    (void)state;
    assert_int_equal(symlink("out", "out"), 0);
    assert_int_equal(save("out", "new"), -1);
    assert_string_equal(error.message, "out: cannot create: Too many levels of symbolic links");
}

static void only_regular_files_are_replaced(void **state)
{
    (void)state;
    assert_int_equal(mkdir("folder", 0700), 0);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(save("folder", ""), -1);
    assert_string_equal(error.message, "folder: cannot create: it is a folder");
    assert_int_equal(save("pipe", ""), -1);
    assert_string_equal(error.message, "pipe: cannot create: it is not a regular file");
    assert_int_equal(save("absent/out", ""), -1);
    assert_string_equal(error.message, "absent/out: cannot create: No such file or directory");
    assert_int_equal(error.kind, ERROR_CANNOT_CREATE);
}

static void the_longest_name_works(void **state)
{
    (void)state;
    char name[NAME_MAX + 2] = "";
    memset(name, 'n', NAME_MAX);
    kill_a_writer_of(name);
    assert_int_equal(save(name, "text"), 0);
    atomic_file_sweep(name);
    assert_file_holds(name, "text");
    name[NAME_MAX] = 'n';
    assert_int_equal(save(name, "text"), -1);
    assert_int_equal(count_entries("."), 1);
}

static void a_sweep_takes_only_what_dead_writers_of_that_file_left(void **state)
{
    (void)state;
    kill_a_writer_of("out");
    kill_a_writer_of("out2");
    struct atomic_file live;
    start_writing(&live, "out", "whole");
    assert_int_equal(count_entries("."), 3);

    atomic_file_sweep("out");
    assert_int_equal(count_entries("."), 2);
    assert_int_equal(atomic_file_commit(&live, false, &error), 0);
    atomic_file_sweep("./out2");
    assert_int_equal(count_entries("."), 1);
    assert_file_holds("out", "whole");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_name_appears_on_commit),
        scratch_test(discarding_keeps_the_older_file),
        scratch_test(a_failed_write_keeps_the_older_file),
        scratch_test(a_failed_commit_leaves_no_partial_file),
        scratch_test(two_writers_do_not_mix),
        scratch_test(permissions_follow_the_umask),
        scratch_test(a_link_stays_and_its_target_is_replaced),
        scratch_test(a_link_leads_to_a_target_that_is_still_missing),
        scratch_test(a_loop_of_links_is_refused),
        scratch_test(only_regular_files_are_replaced),
        scratch_test(the_longest_name_works),
        scratch_test(a_sweep_takes_only_what_dead_writers_of_that_file_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
