#include "unpacker/detectors/sts/parameters/parameters.h"

#include "unpacker/core/json.h"
#include "unpacker/detectors/sts/parameters/readout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

const char *const duplicate_rule_names[] = {"off", "time", "adc", NULL};

static const struct file_option {
    const char *option, *key;
    calibration_reader *readers[RULES_KINDS]; /* by rules */
} file_options[PARAMETER_KINDS] = {
    {"readout", "readout", {NULL}},
    {"walk", "walk", {NULL, read_par_walk, read_yaml_walk}},
    {"asic-offsets", "asic_offsets", {NULL, read_par_asic_offsets}},
    {"mask", "mask", {NULL, read_par_mask, read_yaml_mask}},
};

static const char *const production_options[] = {"adc-cut", "duplicates", "time-offset", NULL};

static int kind_of(const char *option)
{
    int kind = 0;
    while (kind < PARAMETER_KINDS && strcmp(file_options[kind].option, option) != 0)
        kind++;
    return kind;
}

calibration_reader *mask_reader_of(enum rules rules)
{
    return file_options[PARAMETER_MASK].readers[rules];
}

bool rules_use_option(enum rules rules, const char *option)
{
    for (const char *const *name = production_options; *name; name++)
        if (strcmp(*name, option) == 0)
            return rules == RULES_PRODUCTION;
    int kind = kind_of(option);
    return kind == PARAMETER_READOUT || kind == PARAMETER_KINDS ||
           file_options[kind].readers[rules];
}

bool option_names_file(const char *option, const char *value)
{
    int kind = kind_of(option);
    return kind == PARAMETER_READOUT ? !cabling_is_built_in(value) : kind != PARAMETER_KINDS;
}

size_t parameters_files_of(const struct parameters *parameters, const char *option,
                           const struct parameter_file **files)
{
    int kind = kind_of(option);
    *files = &parameters->files[kind];
    return kind < PARAMETER_KINDS ? parameters->file_counts[kind] : 0;
}

static int choose_rules(enum rules *rules, const struct arguments *options, struct error *error)
{
    int choice = RULES_PLAIN;
    if (arguments_choice(options, "rules", rules_names, &choice, error) < 0)
        return -1;
    *rules = (enum rules)choice;
    for (size_t i = 0; i < options->option_count; i++) {
        const char *name = options->options[i].spec->name;
        if (rules_use_option(*rules, name))
            continue;
        error_set(error, ERROR_USAGE, "--%s is not used by --rules %s", name, rules_names[*rules]);
        if (*rules == RULES_CBMRECO && strcmp(name, "time-offset") == 0)
            return error_remedy(error, "these rules take it from timeOffset in the --walk file");
        return error_remedy(error, "leave it out, or choose --rules production%s",
                            rules_use_option(RULES_CBMRECO, name) ? " or --rules cbmreco" : "");
    }
    return 0;
}

static int load_cabling(struct parameters *parameters, const char *name,
                        struct warning_sink warnings, struct error *error)
{
    if (!name) {
        error_set(error, ERROR_USAGE,
                  "--readout is needed, as a wrong cabling would give plausible but wrong digis");
        return error_remedy(error, CABLING_CHOICES);
    }
    bool is_misspelt_name = !strpbrk(name, "./") && access(name, F_OK) != 0;
    if (cabling_is_built_in(name) || is_misspelt_name)
        return cabling_load(&parameters->cabling, name, error);
    struct parameter_file *file = &parameters->files[PARAMETER_READOUT];
    parameters->file_counts[PARAMETER_READOUT] = 1;
    if (parameter_file_read(file, name, MAX_PARAMETER_BYTES, warnings, error) < 0 ||
        readout_parse(&parameters->cabling, file, parameters->rules, error) < 0)
        return -1;
    file_end_warnings(file);
    return 0;
}

/* Reads a number that is followed by one of `ends` or by the end of the text. */
static bool scan_number(const char **text, const char *ends, long *number)
{
    char *end = NULL;
    *number = strtol(*text, &end, 10);
    bool has_digits = end != *text;
    *text = end + strspn(end, " \t");
    return has_digits && strchr(ends, **text);
}

static int parse_adc_cut(struct parameters *parameters, const char *list, struct error *error)
{
    bool is_given[MAX_FEBS] = {false};
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        long feb, cut;
        if (!scan_number(&next, ":", &feb) || !*next++ || !scan_number(&next, ",", &cut))
            return error_set(error, ERROR_USAGE,
                             "--adc-cut needs pairs FEB:ADC, such as 1:1,2:1, not '%s'", list);
        if (feb < 0 || feb >= (long)parameters->cabling.feb_count)
            return error_set(
                error, ERROR_USAGE,
                "--adc-cut names FEB %ld, but those of the readout count from 0 to %zu", feb,
                parameters->cabling.feb_count - 1);
        if (cut < 0 || cut >= ADC_VALUES)
            return error_set(error, ERROR_USAGE, "--adc-cut needs an ADC from 0 to %d, not %ld",
                             ADC_VALUES - 1, cut);
        uint8_t *stored = &parameters->calibration.febs[feb].adc_cut;
        if (is_given[feb] && *stored != cut)
            return error_set(error, ERROR_USAGE, "--adc-cut gives FEB %ld two cuts", feb);
        is_given[feb] = true;
        *stored = (uint8_t)cut;
    }
    return 0;
}

static int format_adc_cut(struct parameters *parameters, struct error *error)
{
    size_t size = 0;
    FILE *stream = open_memstream(&parameters->adc_cut, &size);
    if (!stream)
        return error_no_memory(error);
    for (size_t feb = 0, count = 0; feb < parameters->cabling.feb_count; feb++)
        if (parameters->calibration.febs[feb].adc_cut)
            fprintf(stream, "%s%zu:%d", count++ ? "," : "", feb,
                    parameters->calibration.febs[feb].adc_cut);
    return fclose(stream) == 0 ? 0 : error_no_memory(error);
}

static int parse_production_options(struct parameters *parameters, const struct arguments *options,
                                    struct error *error)
{
    const char *offset_text = arguments_value(options, "time-offset"), *rest = offset_text;
    long offset = 0;
    if (rest && (!scan_number(&rest, "", &offset) || offset < INT32_MIN || offset > INT32_MAX))
        return error_set(error, ERROR_USAGE,
                         "--time-offset needs a whole number of ns from %d to %d, not '%s'",
                         INT32_MIN, INT32_MAX, offset_text);
    int duplicates = DUPLICATES_OFF;
    if (arguments_choice(options, "duplicates", duplicate_rule_names, &duplicates, error) < 0 ||
        parse_adc_cut(parameters, arguments_value(options, "adc-cut"), error) < 0)
        return -1;
    parameters->calibration.time_offset = (int32_t)offset;
    parameters->calibration.duplicates = (enum duplicate_rule)duplicates;
    return format_adc_cut(parameters, error);
}

static int compare_checksums(const void *one, const void *other)
{
    return strcmp(((const struct parameter_file *)one)->checksum,
                  ((const struct parameter_file *)other)->checksum);
}

/* Neither the order of the masks nor a repeat makes other settings. Returns how many are left. */
static size_t sort_files(struct parameter_file *files, size_t count)
{
    qsort(files, count, sizeof *files, compare_checksums);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && compare_checksums(&files[kept - 1], &files[i]) == 0)
            parameter_file_free(&files[i]);
        else
            files[kept++] = files[i];
    }
    return kept;
}

static int load_tables(struct parameters *parameters, enum parameter_kind kind,
                       const struct arguments *options, struct warning_sink warnings,
                       struct error *error)
{
    const struct file_option *option = &file_options[kind];
    size_t *count = &parameters->file_counts[kind];
    for (size_t i = 0; i < options->option_count; i++) {
        const struct given_option *given = &options->options[i];
        if (strcmp(given->spec->name, option->option) != 0)
            continue;
        if (*count == MAX_MASKS)
            return error_set(error, ERROR_USAGE, "--%s is given more than %d times", option->option,
                             MAX_MASKS);
        struct parameter_file *file = &parameters->files[kind + (*count)++];
        if (parameter_file_read(file, given->value, MAX_PARAMETER_BYTES, warnings, error) < 0 ||
            option->readers[parameters->rules](&parameters->calibration, &parameters->cabling, file,
                                               error) < 0)
            return -1;
        file_end_warnings(file);
    }
    *count = sort_files(&parameters->files[kind], *count);
    return 0;
}

int parameters_load(struct parameters *parameters, const struct arguments *options,
                    struct warning_sink warnings, struct error *error)
{
    *parameters = (struct parameters){0};
    if (choose_rules(&parameters->rules, options, error) < 0 ||
        load_cabling(parameters, arguments_value(options, "readout"), warnings, error) < 0 ||
        calibration_create(&parameters->calibration, &parameters->cabling, error) < 0 ||
        parse_production_options(parameters, options, error) < 0)
        return -1;
    for (enum parameter_kind kind = PARAMETER_WALK; kind < PARAMETER_KINDS; kind++)
        if (load_tables(parameters, kind, options, warnings, error) < 0)
            return -1;
    return 0;
}

bool parameters_have_table(const struct parameters *parameters)
{
    for (int kind = PARAMETER_WALK; kind < PARAMETER_KINDS; kind++)
        if (parameters->file_counts[kind] > 0)
            return true;
    return false;
}

int parameters_check_corrections(const struct parameters *parameters,
                                 const struct arguments *options, struct warning_sink warnings,
                                 struct error *error)
{
    /* Those that CbmRoot applies to the runs of 2022. */
    static const char *const usual[] = {"mask", "walk", "time-offset", "adc-cut", "duplicates"};
    const char *rules = rules_names[parameters->rules];
    if (parameters->rules == RULES_PLAIN)
        return 0;
    if (!parameters_have_table(parameters) && !arguments_has(options, "time-offset")) {
        error_set(error, ERROR_USAGE,
                  "--rules %s has no table or offset, so it would correct nothing; --setup names "
                  "them for each run",
                  rules);
        return error_remedy(error,
                            "give --setup with the suite's setups/%s.cfg, or --mask and --walk; "
                            "--verbatim runs uncorrected",
                            rules);
    }
    char off[128] = "", message[256];
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (rules_use_option(parameters->rules, usual[i]) && !arguments_has(options, usual[i]))
            snprintf(off + strlen(off), sizeof off - strlen(off), "%s--%s", *off ? ", " : "",
                     usual[i]);
    snprintf(message, sizeof message, "these corrections of --rules %s are off: %s", rules, off);
    if (*off && warnings.tell)
        warnings.tell(warnings.context, message);
    return 0;
}

/* The keys under which an output records an option's file: mask_file, mask2_file and so on. */
struct file_keys {
    char path[40], checksum[40];
};

static struct file_keys parameter_file_keys(enum parameter_kind kind, size_t number)
{
    struct file_keys keys;
    /* With a precision of 0, the number 0 prints nothing. */
    int suffix = number > 0 ? (int)number + 1 : 0;
    snprintf(keys.path, sizeof keys.path, "%s%.0d_file", file_options[kind].key, suffix);
    snprintf(keys.checksum, sizeof keys.checksum, "%s%.0d_checksum", file_options[kind].key,
             suffix);
    return keys;
}

void parameters_free(struct parameters *parameters)
{
    cabling_free(&parameters->cabling);
    calibration_free(&parameters->calibration);
    for (int kind = 0; kind < PARAMETER_KINDS; kind++)
        for (size_t i = 0; i < parameters->file_counts[kind]; i++)
            parameter_file_free(&parameters->files[(size_t)kind + i]);
    free(parameters->adc_cut);
    *parameters = (struct parameters){0};
}

json_t *parameters_describe(const struct parameters *parameters)
{
    const struct calibration *calibration = &parameters->calibration;
    json_t *record = json_object();
    int failed = 0;
    for (enum parameter_kind kind = 0; kind < PARAMETER_KINDS; kind++) {
        for (size_t i = 0; i < parameters->file_counts[kind]; i++) {
            const struct parameter_file *file = &parameters->files[kind + i];
            const struct file_keys keys = parameter_file_keys(kind, i);
            failed |= json_object_set_new(record, keys.path, json_from_text(file->path));
            failed |= json_object_set_new(record, keys.checksum, json_string(file->checksum));
        }
    }
    if (parameters->rules == RULES_PRODUCTION) {
        failed |= json_object_set_new(record, "adc_cut", json_string(parameters->adc_cut));
        failed |= json_object_set_new(record, "duplicates",
                                      json_string(duplicate_rule_names[calibration->duplicates]));
    }
    if (parameters->rules != RULES_PLAIN)
        failed |= json_object_set_new(record, "time_offset",
                                      json_sprintf("%" PRId32, calibration->time_offset));
    if (!failed)
        return record;
    json_decref(record);
    return NULL;
}
