/* What is asked of sbatch, given the user's options and the partition; and what it answers. */
#include "tests/unit/jobs/scratch.h"

#include "jobs/cbmbatch/slurm/resources.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"

static struct words split(const char *line)
{
    struct words words = {0};
    char *copy = strdup(line), *rest = copy;
    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            words_add(&words, word);
    free(copy);
    return words;
}

/* Frees the words. */
static void assert_words(struct words *words, const char *expected)
{
    struct words wanted = split(expected);
    for (size_t i = 0; i < words->count && i < wanted.count; i++)
        assert_string_equal(words->items[i], wanted.items[i]);
    assert_int_equal(words->count, wanted.count);
    words_free(&wanted);
    words_free(words);
}

static void times_and_sizes_are_read_as_sbatch_reads_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t minutes, megabytes;
    } examples[] = {{"90", 90, 90},      {"1:30", 2, 0},      {"2:00:01", 121, 0},
                    {"1-2", 1560, 0},    {"1-0:30", 1470, 0}, {"1-0:0:1", 1441, 0},
                    {"4g", 0, 4096},     {"1025K", 0, 2},     {"1T", 0, 1 << 20},
                    {"UNLIMITED", 0, 0}, {"", 0, 0}};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        assert_int_equal(sbatch_parse_minutes(examples[i].text), examples[i].minutes);
        assert_int_equal(sbatch_parse_megabytes(examples[i].text), examples[i].megabytes);
    }
}

static void limits_double_up_to_what_the_partition_offers(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        unsigned time_doublings, memory_doublings;
        const char *added;
    } examples[] = {
        {"", 0, 0, "--time=20 --mem=2000"},
        {"", 2, 1, "--time=80 --mem=4000"},
        {"", 3, 64, "--time=100 --mem=16000"},
        {"-t 7 --mem 1G", 0, 0, ""},
        {"-t7 --mem=1G", 1, 0, "--time=14"},
        {"--time=9 --time 0:30:00 --mem-per-cpu=1G", 1, 1, "--time=60 --mem-per-cpu=2048"},
        {"--time=UNLIMITED --mem=0", 1, 1, ""},
        {"--time-min=5 --mem-bind=local", 0, 0, "--time=20 --mem=2000"},
    };
    const struct slurm_partition partition = {.megabytes = 16000, .minutes = 100};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words options = split(examples[i].options), command = {0};
        resources_add_options(
            &command, &options, &partition,
            (struct needs){20, 2000, examples[i].time_doublings, examples[i].memory_doublings});
        assert_words(&command, examples[i].added);
        words_free(&options);
    }
}

static void no_memory_is_asked_of_nodes_that_declare_none(void **state)
{
    (void)state;
    struct words command = {0};
    resources_add_options(&command, &(struct words){0}, &(struct slurm_partition){.megabytes = 1},
                          (struct needs){.minutes = 10, .megabytes = 1024});
    assert_words(&command, "--time=10");
}

static void failing_nodes_are_avoided_while_another_is_left(void **state)
{
    (void)state;
    static const struct {
        const char *options, *failing, *added;
    } examples[] = {
        {"", "n1", "--exclude=n1"},
        {"", "n1 n2 n10", ""},
        {"", "gone", ""},
        {"-x n2", "n1", "--exclude=n1,n2"},
        {"-x n10", "n2", "--exclude=n2,n10"},
        {"--exclude=n2,n10", "n1", ""},
        {"--exclude=n[2,10]", "n1", ""},
        {"--exclude=n[2-9]", "n1", "--exclude=n1,n[2-9]"},
        {"--nodelist=n1", "n1", ""},
    };
    struct slurm_partition partition = {.nodes = split("n1 n2 n10")};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words options = split(examples[i].options), failing = split(examples[i].failing);
        struct words command = {0};
        resources_avoid_nodes(&command, &options, &partition, &failing);
        assert_words(&command, examples[i].added);
        words_free(&options);
        words_free(&failing);
    }
    words_free(&partition.nodes);
}

static void options_reach_only_the_jobs_that_they_are_meant_for(void **state)
{
    (void)state;
    struct words options = split("-A cbm --hold --gres gpu:1 -d afterok:7 --partition=long -t5");
    struct words later = {0}, follow_up = {0};
    sbatch_add_options(&later, &options, REACH_WORK);
    assert_words(&later, "-A cbm --gres gpu:1 --partition=long -t5");
    sbatch_add_options(&follow_up, &options, REACH_EVERY_JOB);
    assert_words(&follow_up, "-A cbm --partition=long");
    words_free(&options);
}

static void only_a_limit_on_the_number_of_jobs_is_waited_out(void **state)
{
    (void)state;
#define POLICY                                                                                     \
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
    static const struct {
        const char *message;
        enum slurm_refusal refusal;
    } examples[] = {
        {"sbatch: error: AssocMaxSubmitJobLimit\n" POLICY, REFUSAL_LIMIT},
        {POLICY, REFUSAL_LIMIT},
        {"sbatch: error: QOSMaxWallDurationPerJobLimit\n" POLICY, REFUSAL_FINAL},
        {"Unable to contact slurm controller (connect failure)", REFUSAL_PASSING},
        {"Invalid partition name specified", REFUSAL_FINAL},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        error_set(&error, ERROR_UNAVAILABLE, "sbatch failed: %s", examples[i].message);
        assert_int_equal(slurm_refusal_of(&error), examples[i].refusal);
    }
}

int main(void)
{
    unsetenv("SBATCH_TIMELIMIT");
    unsetenv("SBATCH_MEM_PER_NODE");
    unsetenv("SBATCH_MEM_PER_CPU");
    unsetenv("SBATCH_MEM_PER_GPU");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_and_sizes_are_read_as_sbatch_reads_them),
        cmocka_unit_test(limits_double_up_to_what_the_partition_offers),
        cmocka_unit_test(no_memory_is_asked_of_nodes_that_declare_none),
        cmocka_unit_test(failing_nodes_are_avoided_while_another_is_left),
        cmocka_unit_test(options_reach_only_the_jobs_that_they_are_meant_for),
        cmocka_unit_test(only_a_limit_on_the_number_of_jobs_is_waited_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
