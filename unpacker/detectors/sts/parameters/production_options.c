#include "unpacker/detectors/sts/parameters/production_options.h"

#include "common/compute/json.h"

#include <stdlib.h>

static const char *const duplicate_rule_names[] = {"off", "time", "adc", NULL};

/* Reads a number that is followed by one of `ends` or by the end of the text. */
static bool scan_number(const char **text, const char *ends, long *number)
{
    char *end = NULL;
    *number = strtol(*text, &end, 10);
    bool has_digits = end != *text;
    *text = end + strspn(end, " \t");
    return has_digits && strchr(ends, **text);
}

static int parse_adc_cut(struct calibration *calibration, size_t feb_count, const char *list,
                         struct error *error)
{
    bool is_given[MAX_FEBS] = {false};
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        long feb, cut;
        if (!scan_number(&next, ":", &feb) || !*next++ || !scan_number(&next, ",", &cut))
            return error_set(error, ERROR_USAGE,
                             "--adc-cut needs pairs FEB:ADC, such as 1:1,2:1, not '%s'", list);
        if (feb < 0 || feb >= (long)feb_count)
            return error_set(
                error, ERROR_USAGE,
                "--adc-cut names FEB %ld, but those of the readout count from 0 to %zu", feb,
                feb_count - 1);
        if (cut < 0 || cut >= ADC_VALUES)
            return error_set(error, ERROR_USAGE, "--adc-cut needs an ADC from 0 to %d, not %ld",
                             ADC_VALUES - 1, cut);
        uint8_t *stored = &calibration->febs[feb].adc_cut;
        if (is_given[feb] && *stored != cut)
            return error_set(error, ERROR_USAGE, "--adc-cut gives FEB %ld two cuts", feb);
        is_given[feb] = true;
        *stored = (uint8_t)cut;
    }
    return 0;
}

/* Sorted by FEB, and without the cuts at 0. */
static int record_adc_cut(const struct calibration *calibration, size_t feb_count,
                          struct loader *loader, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return error_no_memory(error);
    for (size_t feb = 0, count = 0; feb < feb_count; feb++)
        if (calibration->febs[feb].adc_cut)
            fprintf(stream, "%s%zu:%d", count++ ? "," : "", feb, calibration->febs[feb].adc_cut);
    int status = fclose(stream) == 0 ? 0 : error_no_memory(error);
    loader_spell(loader, "adc-cut", size > 0 ? text : NULL);
    loader_describe(loader, "adc_cut_setting", json_string(text));
    free(text);
    return status;
}

int production_options_parse(struct calibration *calibration, size_t feb_count,
                             struct loader *loader, struct error *error)
{
    const struct arguments *options = loader->options;
    const char *offset_text = arguments_value(options, "time-offset"), *rest = offset_text;
    long offset = 0;
    if (rest && (!scan_number(&rest, "", &offset) || offset < INT32_MIN || offset > INT32_MAX))
        return error_set(error, ERROR_USAGE,
                         "--time-offset needs a whole number of ns from %d to %d, not '%s'",
                         INT32_MIN, INT32_MAX, offset_text);
    int duplicates = DUPLICATES_OFF;
    if (arguments_choice(options, "duplicates", duplicate_rule_names, &duplicates, error) < 0 ||
        parse_adc_cut(calibration, feb_count, arguments_value(options, "adc-cut"), error) < 0)
        return -1;
    calibration->time_offset = (int32_t)offset;
    calibration->duplicates = (enum duplicate_rule)duplicates;
    const char *rule = duplicate_rule_names[duplicates];
    loader->serial_option = duplicates ? "duplicates" : NULL;
    loader_spell(loader, "duplicates", duplicates ? rule : NULL);
    loader_describe(loader, "duplicates_setting", json_string(rule));
    return record_adc_cut(calibration, feb_count, loader, error);
}
