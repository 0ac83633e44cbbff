/* What an output records of the parameters, and that no cut or changed file upsets a parser. */
#include "tests/unit/common/support/testing.h"
#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/pipeline/options.h"
#include "unpacker/pipeline/settings.h"

#include <jansson.h>
#include <stdlib.h>

#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

static int load(struct loaded_settings *loaded, const char *const *words, struct error *error)
{
    const struct option_spec *const tables[] = {unpack_setting_options, NULL};
    int count = 0;
    while (words[count])
        count++;
    struct arguments options;
    assert_int_equal(arguments_parse(&options, tables, count, (char *const *)words, error), 0);
    *loaded = (struct loaded_settings){0};
    int status = settings_load(loaded, &options, (struct warning_sink){0}, error);
    arguments_free(&options);
    return status;
}

static void assert_recorded_as(const char *const *words, const char *expected)
{
    struct loaded_settings loaded;
    struct error error;
    assert_int_equal(load(&loaded, words, &error), 0);
    json_t *record = loaded.settings.content.description;
    for (const char *const *key =
             WORDS("input", "detectors", "rules", "verbatim", "readout", "allow_truncated", "skip");
         *key; key++)
        assert_int_equal(json_object_del(record, *key), 0);
    char *text = json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(text, expected);
    free(text);
    settings_free(&loaded);
}

static void the_record_has_checksums_and_canonical_values(void **state)
{
    (void)state;
    write_file("empty", "");
    assert_recorded_as(WORDS("--readout=mcbm2022"), "{}");
    assert_recorded_as(WORDS("--readout=mcbm2022", "--rules=cbmreco", "--verbatim"),
                       "{'time_offset':'0'}");
    /* The checksum of no bytes is xxHash's published one. */
    assert_recorded_as(
        WORDS("--readout=mcbm2022", "--rules=production", "--asic-offsets=empty",
              "--adc-cut=12:3,2:1,5:0", "--time-offset=-0970", "--duplicates=ADC"),
        "{'adc_cut_setting':'2:1,12:3','asic_offsets_checksum':'2d06800538d394c2',"
        "'asic_offsets_file':'empty','duplicates_setting':'adc','time_offset':'-970'}");
}

static const struct {
    const char *rules, *option, *text;
} samples[] = {
    {"production", "--readout",
     "[CbmMcbm2018StsPar]\nNbModules: Int_t 1\nNrOfDpbs: Int_t 1\nModuleType: Int_t 0\n"
     "ModAddress: Int_t \\\n 0x10008002\nModCenterPosX: Double_t 0\nModCenterPosY: Double_t 0\n"
     "DbpIdArray: Int_t 1\nCrobActiveFlag: Int_t 1\nFebPulserFlag: Int_t 0 0 0 0 0\n"
     "FebModuleIdx: Int_t 0 0 -1 -1 -1\nFebModuleSide: Int_t 0 1 0 0 0\n"
     "FebAdcGain: Double_t 0.5 1 1 1 1\nFebAdcBase: Double_t 1 1 1 1 1\n"
     "FebAdcThrGain: Double_t 0 0 0 0 0\nFebAdcThrOffs: Int_t 0 0 0 0 0\n#\n"},
    {"plain", "--readout",
     "---\nnumAsicsPerFeb: 8\nmodules:\n  - {address: 0x10008002, type: 0}\ncomponents:\n"
     "  - {equipmentId: 1, feb2module: &a [[0]], feb2moduleSide: *a, febIsPulser: [[n]]}\n"
     "elinksFeb8_5:\n  - {toFeb: 0, toAsicFebA: 1, toAsicFebB: 7}\n...\n"},
    {"production", "--mask", "1 2\n24 1023\n"},
    {"production", "--walk",
     "0x10008002 15 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 -1.5\n"},
    {"production", "--asic-offsets", "1.5\n-2e1\n"},
    {"cbmreco", "--mask", "---\n1: [2, 0x3ff]\n24:\n  - 0\n...\n"},
    {"cbmreco", "--walk",
     "---\ntimeOffset: -9\nWalkMap:\n  0x10008002:\n    - [1, -2.5]\n    - []\n...\n"},
};

static void assert_is_usable(const struct cabling *cabling)
{
    assert_true(cabling->link_count > 0);
    for (size_t link = 0; link < cabling->link_count; link++) {
        for (int number = 0; number < ELINK_VALUES; number++) {
            const struct cabling_elink *elink = &cabling->links[link].elinks[number];
            if (elink->module == UNCONNECTED)
                continue;
            assert_in_range(elink->module, 0, cabling->module_count - 1);
            assert_in_range(elink->feb, 0, cabling->feb_count - 1);
            assert_in_range(elink->position, 0, FEB_ASICS - 1);
        }
    }
}

static bool is_accepted(size_t sample, const char *text)
{
    struct loaded_settings loaded;
    struct error error = {0};
    write_file("file", text);
    const char **words = WORDS("--readout=mcbm2022", "--rules", samples[sample].rules,
                               samples[sample].option, "file", "--verbatim");
    bool is_readout = strcmp(samples[sample].option, "--readout") == 0;
    int status = load(&loaded, words + is_readout, &error);
    if (status == 0) {
        assert_is_usable(&((struct parameters *)loaded.settings.instances[0].state)->cabling);
    } else {
        assert_int_equal(error_exit_code(error.kind), 65);
        assert_memory_equal(error.message, "file:", 5);
        assert_in_range(error.message[5], '1', '9');
    }
    settings_free(&loaded);
    assert_int_equal(remove("file"), 0);
    return status == 0;
}

static void a_cut_or_changed_file_is_usable_or_refused_with_a_line(void **state)
{
    (void)state;
    static const char replacements[] = "9-:[}\\\n\t\xff";
    for (size_t sample = 0; sample < sizeof samples / sizeof *samples; sample++) {
        char text[1024];
        size_t length = (size_t)snprintf(text, sizeof text, "%s", samples[sample].text),
               refused = 0;
        assert_true(is_accepted(sample, text));
        for (size_t place = 0; place < length; place++) {
            text[place] = '\0';
            refused += !is_accepted(sample, text);
            text[place] = replacements[place % strlen(replacements)];
            refused += !is_accepted(sample, text);
            text[place] = samples[sample].text[place];
        }
        assert_true(refused > length / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_record_has_checksums_and_canonical_values),
        scratch_test(a_cut_or_changed_file_is_usable_or_refused_with_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
