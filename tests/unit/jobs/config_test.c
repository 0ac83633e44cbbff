#include "tests/unit/jobs/scratch.h"

#include "common/config.h"

static struct configuration configuration;

static int load(const char *text)
{
    write_text("cbm.cfg", text);
    configuration_free(&configuration);
    return configuration_load(&configuration, "cbm.cfg", &error);
}

static void files_as_people_save_them(void **state)
{
    (void)state;
    const char *const texts[] = {
        "database = { option_file = \"my.cnf\"; name = \"cbm\"; };\n",
        "\xEF\xBB\xBF# ours\r\ndatabase = {\r\n  option_file = \"my.cnf\";\r\n};\r\n",
        "database: { option_file: \"my.cnf\" } # no line end",
        "# ours\rdatabase = { option_file = \"my.cnf\"; };\r",
        "database\xC2\xA0=\xC2\xA0{ option_file = \"my.cnf\"; };",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_int_equal(load(texts[i]), 0);
        assert_string_equal(configuration.option_file, path_join(scratch.text, "my.cnf").text);
        assert_string_equal(configuration.database, "cbm");
    }
}

static void mistakes_are_named_with_their_line(void **state)
{
    (void)state;
    assert_error(load("\ndatabase = { option_file = my.cnf; };"), ERROR_CONFIGURATION,
                 "cbm.cfg:2: syntax error");
    assert_error(load("database = {\n optionfile = \"x\"; };"), ERROR_CONFIGURATION,
                 "cbm.cfg:2: unknown setting database.optionfile");
    assert_error(load("database = { name = 7; };"), ERROR_CONFIGURATION, "name must be a text");
    assert_error(load("slurm = { sbatch_options = [1]; };"), ERROR_CONFIGURATION, "list of texts");
    assert_error(load("database = {};"), ERROR_CONFIGURATION, "database.option_file is missing");
    assert_int_equal(load(""), 0);
    assert_error(configuration_need_database(&configuration, &error), ERROR_CONFIGURATION,
                 "cbm.cfg names no database");
    assert_error(configuration_load(&configuration, ".", &error), ERROR_CONFIGURATION,
                 "not a regular file");
    assert_error(configuration_load(&configuration, "/dev/zero", &error), ERROR_CONFIGURATION,
                 "not a regular file");
    assert_error(load("@include \".\""), ERROR_CONFIGURATION, "cbm.cfg:1: @include");
    assert_error(load("database = { option_file = \"x\"; };\n/* slurm = { };"), ERROR_CONFIGURATION,
                 "cbm.cfg:2: a text or comment is not closed");
}

#define WITH_OPTIONS(list)                                                                         \
    "database = { option_file = \"x\"; };\nslurm = { sbatch_options = " list "; };"

static void each_option_for_sbatch_is_one_word(void **state)
{
    (void)state;
    assert_error(load(WITH_OPTIONS("[\"--account=cbm --time=30\"]")), ERROR_CONFIGURATION,
                 "cbm.cfg:2: \"--account=cbm --time=30\" is more than one word");
    assert_error(load(WITH_OPTIONS("\"-A cbm\"")), ERROR_CONFIGURATION, "more than one word");
    assert_int_equal(load(WITH_OPTIONS("(\"--comment=run 7\", \"-J\", \"a - b\")")), 0);
    assert_int_equal(configuration.sbatch_options.count, 3);
    assert_string_equal(configuration.sbatch_options.paths[0], "--comment=run 7");
    assert_int_equal(load(WITH_OPTIONS("\"--account=cbm\"")), 0);
    assert_string_equal(configuration.sbatch_options.paths[0], "--account=cbm");
    configuration_free(&configuration);
}

static void the_variable_comes_before_the_users_folder(void **state)
{
    (void)state;
    assert_int_equal(mkdir(".config", 0777) + mkdir(".config/cbm", 0777), 0);
    write_text(".config/cbm/cbm.cfg", "database = { option_file = \"~/.my.cnf\"; };\n"
                                      "slurm = { sbatch_options = [\"-A\", \"cbm\"]; };");
    setenv("HOME", scratch.text, 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("CBM_CONFIG");
    assert_int_equal(configuration_load(&configuration, NULL, &error), 0);
    assert_string_equal(configuration.option_file, path_join(scratch.text, ".my.cnf").text);
    assert_int_equal(configuration.sbatch_options.count, 2);
    configuration_free(&configuration);

    setenv("CBM_CONFIG", "absent.cfg", 1);
    assert_error(configuration_load(&configuration, NULL, &error), ERROR_CONFIGURATION, "absent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(files_as_people_save_them),
        SCRATCH_TEST(mistakes_are_named_with_their_line),
        SCRATCH_TEST(each_option_for_sbatch_is_one_word),
        SCRATCH_TEST(the_variable_comes_before_the_users_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
