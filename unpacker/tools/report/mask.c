#include "unpacker/tools/report/mask.h"

#include "common/atomic_file.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static int choose_format(const char *path, const struct histograms *histograms, enum rules *rules,
                         struct error *error)
{
    const struct provenance *provenance = &histograms->provenance;
    enum rules with_same_febs =
        provenance->rules == RULES_PRODUCTION ? RULES_PRODUCTION : RULES_CBMRECO;
    if (text_ends_with(path, ".yaml") || text_ends_with(path, ".yml"))
        *rules = RULES_CBMRECO;
    else if (text_ends_with(path, ".par") ||
             (provenance->rules == RULES_PLAIN && provenance->has_portable_febs))
        *rules = RULES_PRODUCTION;
    else
        *rules = with_same_febs;
    if (histograms->has_mixed_febs) {
        error_set(error, ERROR_USAGE, "%s: no mask fits all inputs, as their FEB numbers differ",
                  path);
        return error_remedy(error, "make one for each cabling");
    }
    if (*rules == with_same_febs || provenance->has_portable_febs || !*provenance->readout)
        return 0;
    error_set(error, ERROR_USAGE,
              "%s: --rules %s may number the FEBs of %s otherwise than --rules %s", path,
              rules_names[*rules], provenance->readout, rules_names[provenance->rules]);
    return error_remedy(error, "let the name end in %s, or report on data unpacked with --rules %s",
                        with_same_febs == RULES_PRODUCTION ? ".par" : ".yaml", rules_names[*rules]);
}

/* Each entry is FEB_CHANNELS times the FEB plus the channel on it. */
static int list_channels(const struct histograms *histograms,
                         const struct module_findings *findings, struct buffer *list,
                         struct written_mask *written, struct error *error)
{
    for (size_t i = 0; i < histograms->module_count; i++) {
        const struct module_counts *module = histograms->modules[i];
        for (unsigned input = 0; input < MODULE_CHANNELS; input++) {
            const struct asic_wiring *asic = &module->asics[input / ASIC_CHANNELS];
            if (!findings[i].is_noisy[input] && !input_is_masked(module, input))
                continue;
            if (!asic->is_connected) {
                error_set(
                    error, ERROR_USAGE,
                    "a mask needs FEB numbers, and the inputs have none for module 0x%08" PRIx32,
                    module->address);
                return error_remedy(error, "name their cabling with --readout");
            }
            size_t count = written->noisy + written->inherited;
            if (buffer_reserve(list, (count + 1) * sizeof(uint64_t), error) < 0)
                return -1;
            ((uint64_t *)list->data)[count] =
                (uint64_t)asic->feb * FEB_CHANNELS + input % FEB_CHANNELS;
            ++*(findings[i].is_noisy[input] ? &written->noisy : &written->inherited);
        }
    }
    return 0;
}

static void print_mask(FILE *out, enum rules rules, const uint64_t *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t feb = entries[i] / FEB_CHANNELS, channel = entries[i] % FEB_CHANNELS;
        if (rules == RULES_PRODUCTION) {
            fprintf(out, "%" PRIu64 "\t%" PRIu64 "\n", feb, channel);
            continue;
        }
        if (i == 0 || entries[i - 1] / FEB_CHANNELS != feb)
            fprintf(out, "%" PRIu64 ": [", feb);
        bool is_last = i + 1 == count || entries[i + 1] / FEB_CHANNELS != feb;
        fprintf(out, "%" PRIu64 "%s", channel, is_last ? "]\n" : ", ");
    }
    if (count == 0 && rules == RULES_CBMRECO)
        fputs("0: []\n", out);
}

static int save_entries(const char *path, enum rules rules, uint64_t *entries, size_t count,
                        struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(error);
    sort_counts(entries, count);
    print_mask(out, rules, entries, count);
    int status =
        fclose(out) == 0 ? atomic_file_save(path, text, size, true, error) : error_no_memory(error);
    free(text);
    return status;
}

int mask_save(const char *path, const struct histograms *histograms,
              const struct module_findings *findings, struct written_mask *written,
              struct error *error)
{
    if (histograms->provenance.has_unknown_mask && access(path, F_OK) == 0) {
        error_set(error, ERROR_USAGE,
                  "%s: not replaced, as the new mask would lack the channels that the data were "
                  "masked with",
                  path);
        return error_remedy(error, "choose a new name and join the two, or report on the files of "
                                   "'unpack --histograms', which hold their mask");
    }
    struct buffer list = {0};
    *written = (struct written_mask){0};
    int status = -1;
    if (buffer_reserve(&list, 0, error) == 0 &&
        list_channels(histograms, findings, &list, written, error) == 0 &&
        choose_format(path, histograms, &written->rules, error) == 0)
        status = save_entries(path, written->rules, list.data, written->noisy + written->inherited,
                              error);
    buffer_free(&list);
    return status;
}
