/* Prints the modules directly: as a tree of JSON values, their millions of numbers would take most
 * of the time and memory of a report. */
#include "unpacker/detectors/sts/report/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_COUNT = sizeof "18446744073709551615,"
};

/* Takes up to MODULE_CHANNELS. */
static void print_counts(FILE *out, const uint64_t *counts, size_t count)
{
    char text[MODULE_CHANNELS * LONGEST_COUNT], *end = text + sizeof text, *start = end;
    *--start = ']';
    while (count-- > 0) {
        uint64_t rest = counts[count];
        do
            *--start = (char)('0' + rest % 10);
        while ((rest /= 10) > 0);
        if (count > 0)
            *--start = ',';
    }
    *--start = '[';
    fwrite(start, 1, (size_t)(end - start), out);
}

static void print_masked_channels(FILE *out, enum rules rules, const struct module_counts *module)
{
    uint64_t channels[MODULE_CHANNELS];
    size_t count = 0;
    for (unsigned input = 0; input < MODULE_CHANNELS; input++)
        if (input_is_masked(module, input))
            channels[count++] = channel_of_input(rules, input);
    sort_counts(channels, count);
    print_counts(out, channels, count);
}

static void print_module(FILE *out, const struct histograms *histograms,
                         const struct module_counts *module, const struct module_findings *findings)
{
    fprintf(out,
            "{\"address\":\"0x%08" PRIx32 "\",\"digis\":%" PRIu64 ",\"asics\":", module->address,
            findings->digis);
    for (int i = 0; i < MODULE_ASICS; i++)
        fprintf(out, "%c{\"digis\":%" PRIu64 ",\"state\":\"%s\"}", i ? ',' : '[',
                findings->asics[i].digis, asic_state_names[findings->asics[i].state]);
    fputs("],\"masked_channels\":", out);
    print_masked_channels(out, histograms->provenance.rules, module);
    fputs(",\"channels\":", out);
    print_counts(out, module->channels, MODULE_CHANNELS);
    fputs(",\"map\":", out);
    size_t columns = map_columns(histograms);
    uint64_t spectrum[ADC_VALUES] = {0};
    for (size_t adc = 0; adc < ADC_VALUES; adc++) {
        const uint64_t *row = module->map + adc * columns;
        for (size_t column = 0; column < columns; column++)
            spectrum[adc] += row[column];
        fputc(adc ? ',' : '[', out);
        print_counts(out, row, columns);
    }
    fputs("],\"adc\":", out);
    print_counts(out, spectrum, ADC_VALUES);
    fputc('}', out);
}

char *report_numbers_text(const json_t *numbers, const struct histograms *histograms,
                          const struct module_findings *findings)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    fputc('{', out);
    int status = json_dumpf(numbers, out, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(12));
    fputs(",\"modules\":[", out);
    for (size_t i = 0; i < histograms->module_count; i++) {
        fputs(i ? "," : "", out);
        print_module(out, histograms, histograms->modules[i], &findings[i]);
    }
    fputs("]}", out);
    status |= ferror(out);
    if (fclose(out) == 0 && status == 0)
        return text;
    free(text);
    return NULL;
}
