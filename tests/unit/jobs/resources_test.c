/* What is asked of sbatch, given the user's options and the limits. */
#include "tests/unit/jobs/scratch.h"

#include "jobs/cbmbatch/slurm/resources.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"

#include <unistd.h>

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
    } examples[] = {{"90", 90, 90},     {"1:30", 2, 0},      {"2:00:01", 121, 0},
                    {"1-2", 1560, 0},   {"1-0:30", 1470, 0}, {"1-0:0:1", 1441, 0},
                    {"4g", 0, 4096},    {"1025K", 0, 2},     {"1T", 0, 1 << 20},
                    {"1.50G", 0, 1536}, {"UNLIMITED", 0, 0}, {"", 0, 0}};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        assert_int_equal(sbatch_parse_minutes(examples[i].text), examples[i].minutes);
        assert_int_equal(sbatch_parse_megabytes(examples[i].text), examples[i].megabytes);
    }
}

static struct words options_of(const char *line)
{
    struct words given = split(line), options = {0};
    if (sbatch_read_words(&options, &given, &error) < 0)
        fail_msg("%s: %s", line, error.message);
    words_free(&given);
    return options;
}

static void options_are_read_in_every_spelling_of_sbatch(void **state)
{
    (void)state;
    static const char *const examples[][2] = {
        {"-A cbm -t5 --qos high --part=long", "--account=cbm --time=5 --qos=high --partition=long"},
        {"-HOc 2", "--hold --overcommit --cpus-per-task=2"},
        {"--comment --wait -J -a", "--comment=--wait --job-name=-a"},
        {"--nice --exclusive=user -koff", "--nice --exclusive=user --no-kill=off"},
        {"--mem 1G -t 1 --mem-per-cpu=2G --time=2", "--mem-per-cpu=2G --time=2"},
        {"-c 2 --cpus-per-gpu 3", "--cpus-per-gpu=3"},
        {"--wait-all-nodes 1 --cluster-constraint=a", "--wait-all-nodes=1 --cluster-constraint=a"},
        {"--site-bind /a --site-switch --site-bind=/b",
         "--site-bind=/a --site-switch --site-bind=/b"},
        {"-D /proc/../tmp", "--chdir=/tmp"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words options = options_of(examples[i][0]);
        assert_words(&options, examples[i][1]);
    }
}

static void what_sbatch_would_misread_is_refused(void **state)
{
    (void)state;
    static const char *const examples[][2] = {
        {"-HW", "cannot be passed"},       {"--arr=1", "cannot be passed"},
        {"--hold x", "is no option"},      {"-p a : -p b", "is no option"},
        {"--time", "needs a value"},       {"--gpus-per 1", "could be"},
        {"--export-file=3", "descriptor"}, {"-Z", "no option -Z"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words given = split(examples[i][0]), options = {0};
        assert_error(sbatch_read_words(&options, &given, &error), ERROR_USAGE, examples[i][1]);
        words_free(&given);
        words_free(&options);
    }
}

static void variables_are_read_as_sbatch_reads_them(void **state)
{
    (void)state;
    char **outside = environ;
    environ = NULL;
    setenv("SBATCH_ACCOUNT", "cbm", 1);
    setenv("SBATCH_QOS", "", 1);
    setenv("SBATCH_EXCLUSIVE", "", 1);
    setenv("SBATCH_WAIT", "0", 1);
    setenv("SBATCH_REQUEUE", "yes", 1);
    setenv("SBATCH_REQ_SWITCH", "1", 1);
    setenv("SBATCH_WAIT4SWITCH", "5", 1);
    setenv("SLURM_HINT", "nomultithread", 1);
    struct words options = {0};
    assert_int_equal(sbatch_read_variables(&options, &error), 0);
    assert_words(&options,
                 "--account=cbm --exclusive --hint=nomultithread --requeue --switches=1@5");

    setenv("SLURM_JOB_ID", "7", 1);
    assert_int_equal(sbatch_read_variables(&options, &error), 0);
    assert_words(&options, "--account=cbm --exclusive --requeue --switches=1@5");

    setenv("SBATCH_ARRAY_INX", "1", 1);
    assert_error(sbatch_read_variables(&options, &error), ERROR_USAGE, "SBATCH_ARRAY_INX");
    words_free(&options);
    environ = outside;
}

static struct limits limits_of(uint64_t minutes, uint64_t cpus, uint64_t megabytes)
{
    struct limits limits = {.node_megabytes = megabytes == NO_LIMIT ? 0 : megabytes};
    limits.most[RESOURCE_MINUTES].amount = minutes;
    limits.most[RESOURCE_CPUS].amount = cpus;
    limits.most[RESOURCE_MEGABYTES].amount = megabytes;
    limits.most[RESOURCE_CPU_MINUTES].amount = NO_LIMIT;
    return limits;
}

static void requests_double_up_to_the_limits(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        unsigned time_doublings, memory_doublings;
        const char *result;
    } examples[] = {
        {"", 0, 0, "--time=20 --mem=2000"},
        {"", 2, 1, "--time=80 --mem=4000"},
        {"", 3, 64, "--time=100 --mem=16000"},
        {"-t 7 --mem 1G", 0, 0, "--time=7 --mem=1G"},
        {"-t7 --mem=1G", 1, 0, "--time=14 --mem=1G"},
        {"--time 0:30:00 --mem-per-cpu=1G", 1, 1, "--time=60 --mem-per-cpu=2048"},
        {"-c 8 -t 200 --mem-per-cpu=1G", 1, 2, "--cpus-per-task=8 --time=200 --mem-per-cpu=2000"},
        {"--time=UNLIMITED --mem=0", 1, 1, "--time=UNLIMITED --mem=0"},
        {"--time-min=30", 0, 0, "--time-min=30 --time=30 --mem=2000"},
    };
    const struct limits limits = limits_of(100, 8, 16000);
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words options = options_of(examples[i].options);
        resources_add(&options, &limits,
                      (struct needs){0, 0, 20, 2000, examples[i].time_doublings,
                                     examples[i].memory_doublings});
        assert_words(&options, examples[i].result);
    }
}

static void cpus_and_gpus_are_added_only_where_they_fit_in(void **state)
{
    (void)state;
    static const char *const examples[][2] = {
        {"", "--gres=gpu:1 --cpus-per-task=4"},
        {"--gres=scratch:5 -n 3", "--gres=scratch:5,gpu:1 --ntasks=3 --cpus-per-task=2"},
        {"--gres=gpu:a100:2 --cpus-per-gpu=3", "--gres=gpu:a100:2 --cpus-per-gpu=3"},
        {"--gpus-per-task=1", "--gpus-per-task=1 --ntasks=1 --cpus-per-task=4"},
        {"--tres-per-task=cpu=2,gres/gpu=1", "--tres-per-task=cpu=2,gres/gpu=1"},
    };
    /* These nodes declare no memory, so none is asked for. */
    const struct limits limits = limits_of(NO_LIMIT, 8, NO_LIMIT);
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words options = options_of(examples[i][0]);
        resources_add(&options, &limits, (struct needs){.cpus = 4, .gpus = 1, .megabytes = 1024});
        assert_words(&options, examples[i][1]);
    }
}

static void failing_nodes_are_avoided_while_another_is_left(void **state)
{
    (void)state;
    static const struct {
        const char *options, *failing, *result;
    } examples[] = {
        {"", "n1", "--exclude=n1"},
        {"", "n1 n2 n10", ""},
        {"", "gone", ""},
        {"-x n2", "n1", "--exclude=n1,n2"},
        {"-x n10", "n2", "--exclude=n2,n10"},
        {"--exclude=n2,n10", "n1", "--exclude=n2,n10"},
        {"--exclude=n[2,10]", "n1", "--exclude=n[2,10]"},
        {"--exclude=n[2-9]", "n1", "--exclude=n1,n[2-9]"},
        {"--nodelist=n1", "n1", "--nodelist=n1"},
    };
    struct limits limits = {.nodes = split("n1 n2 n10")};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct words options = options_of(examples[i].options),
                     failing = split(examples[i].failing);
        resources_avoid_nodes(&options, &limits, &failing);
        assert_words(&options, examples[i].result);
        words_free(&failing);
    }
    words_free(&limits.nodes);
}

static void options_reach_only_the_jobs_that_they_are_meant_for(void **state)
{
    (void)state;
    json_t *stored = json_pack("[sssssss]", "-A", "cbm", "--hold", "--gres", "gpu:1",
                               "--singularity-container=a.sif", "--ntasks-per-gpu=1");
    struct words later = {0}, follow_up = {0};
    sbatch_add_stored(&later, stored, SCOPE_PLACE | SCOPE_TASK);
    assert_words(&later,
                 "--account=cbm --gres=gpu:1 --singularity-container=a.sif --ntasks-per-gpu=1");
    sbatch_add_stored(&follow_up, stored, SCOPE_PLACE);
    assert_words(&follow_up, "--account=cbm --singularity-container=a.sif");
    json_decref(stored);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_and_sizes_are_read_as_sbatch_reads_them),
        cmocka_unit_test(options_are_read_in_every_spelling_of_sbatch),
        cmocka_unit_test(what_sbatch_would_misread_is_refused),
        cmocka_unit_test(variables_are_read_as_sbatch_reads_them),
        cmocka_unit_test(requests_double_up_to_the_limits),
        cmocka_unit_test(cpus_and_gpus_are_added_only_where_they_fit_in),
        cmocka_unit_test(failing_nodes_are_avoided_while_another_is_left),
        cmocka_unit_test(options_reach_only_the_jobs_that_they_are_meant_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
