#include "unpacker/tools/report/sources.h"

#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/formats/description.h"
#include "unpacker/formats/reader.h"
#include "unpacker/tools/report/mask.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int count_batch(struct histograms *histograms, struct module_list *modules,
                       const struct digi_reader *reader, const struct batch *batch,
                       struct error *error)
{
    const struct digis *digis = &batch->digis;
    if (histograms_list_modules(histograms, modules, reader->addresses.data, reader->module_count,
                                error) < 0)
        return error_prefix(error, "%s", reader->path);
    for (size_t i = 0; i < digis->count; i++) {
        struct module_counts *module = modules->of[digis->module[i]];
        size_t channel = digis->channel[i], adc = digis->adc[i];
        module->channels[channel]++;
        module->map[(adc * MODULE_CHANNELS + channel) >> histograms->map_shift]++;
    }
    histograms->total.of[COUNT_DIGIS] += digis->count;
    histograms->total.of[COUNT_TIMESLICES] += batch->ends_timeslice;
    return histograms_follow(histograms, batch, error);
}

static int count_digis(struct histograms *histograms, struct digi_reader *reader,
                       const atomic_bool *stop, struct error *error)
{
    struct module_list modules = {0};
    struct batch batch = {0};
    int status = 0;
    while (status == 0 && (status = digi_reader_next(reader, &batch, error)) > 0)
        status = stop && *stop ? error_set(error, ERROR_INTERRUPTED, "interrupted")
                               : count_batch(histograms, &modules, reader, &batch, error);
    batch_free(&batch);
    return status < 0 ? -1 : histograms_settle_lengths(histograms, error);
}

static void take_settings(struct histograms *histograms, const struct digi_reader *reader,
                          const struct source_hints *hints)
{
    const json_t *settings = reader->description ? reader->description : reader->settings;
    struct provenance *provenance = &histograms->provenance;
    *provenance = provenance_from_json(settings);
    provenance->has_unknown_mask = json_object_get(settings, "mask_checksum") != NULL;
    if (!json_object_get(settings, "rules")) {
        provenance->rules = hints->rules;
        provenance->has_unknown_mode = true;
        provenance->has_unknown_rules = !hints->has_rules;
    }
    for (int i = 0; i < COUNTER_KINDS; i++) {
        const json_t *value = json_object_get(reader->description, counter_specs[i].name);
        if (json_is_integer(value))
            histograms->total.of[i] = (uint64_t)json_integer_value(value);
    }
}

static bool take_stored_mask(struct histograms *histograms, const char *text)
{
    struct calibration mask = {0};
    struct error no_memory;
    if (!text || mask_create(&mask, &no_memory) < 0)
        return false;
    for (char *end = NULL; *text; text = end) {
        unsigned long feb = strtoul(text, &end, 10), channel = strtoul(end, &end, 10);
        if (end == text || feb >= MAX_FEBS || channel >= FEB_CHANNELS)
            break;
        mask.febs[feb].masked[channel] = true;
    }
    histograms_set_mask(histograms, &mask);
    calibration_free(&mask);
    return *text == '\0';
}

static bool take_mask_file(struct histograms *histograms, const char *path, const char *checksum)
{
    struct parameter_file file = {0};
    struct calibration mask = {0};
    struct error gone;
    struct stat status;
    bool is_found = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    mask_read(path, &file, &mask, &gone) == 0 &&
                    strcmp(file.checksum, checksum) == 0;
    if (is_found)
        histograms_set_mask(histograms, &mask);
    calibration_free(&mask);
    parameter_file_free(&file);
    return is_found;
}

/* A file of release 0.1.0 has only the checksum of its mask, and the path as it was typed. That
 * was most likely here, in the file's folder, or in the one above. */
static bool find_mask(struct histograms *histograms, const struct digi_reader *reader)
{
    const json_t *description = reader->description;
    const char *path = json_string_value(json_object_get(description, "mask_file"));
    const char *checksum = json_string_value(json_object_get(description, "mask_checksum"));
    if (take_stored_mask(histograms,
                         json_string_value(json_object_get(description, MASKED_CHANNELS))))
        return true;
    if (!path || !checksum)
        return false;
    char beside[PATH_MAX], above[PATH_MAX];
    int length = (int)(basename(reader->path) - reader->path);
    snprintf(beside, sizeof beside, "%.*s%s", length, reader->path, path);
    snprintf(above, sizeof above, "%.*s../%s", length, reader->path, path);
    return take_mask_file(histograms, path, checksum) ||
           take_mask_file(histograms, beside, checksum) ||
           take_mask_file(histograms, above, checksum);
}

static int take_links(struct histograms *histograms, const struct digi_reader *reader,
                      const struct link_tables *tables, struct error *error)
{
    for (size_t i = 0; i < tables->count; i++) {
        struct counters *link = histograms_link(histograms, tables->links[i].equipment, error);
        if (!link)
            return -1;
        *link = tables->counters[i];
    }
    struct provenance stated = histograms->provenance;
    const struct cabling cabling = {.name = stated.readout,
                                    .addresses = reader->addresses.data,
                                    .module_count = reader->module_count,
                                    .links = tables->links,
                                    .link_count = tables->count};
    if (histograms_set_cabling(histograms, &cabling, error) < 0)
        return -1;
    if (find_mask(histograms, reader))
        histograms->provenance.has_unknown_mask = false;
    return 0;
}

static int take_cabling(struct histograms *histograms, struct digi_reader *reader,
                        const struct cabling *hinted, struct error *error)
{
    struct link_tables tables = {0};
    struct cabling built_in = {0};
    struct error unknown;
    int status = reader->description ? digi_reader_links(reader, &tables, error) : 0;
    if (status == 0 && tables.count > 0)
        status = take_links(histograms, reader, &tables, error);
    else if (status == 0 && cabling_load(&built_in, histograms->provenance.readout, &unknown) == 0)
        status = histograms_set_cabling(histograms, &built_in, error);
    else if (status == 0 && hinted)
        status = histograms_set_cabling(histograms, hinted, error);
    cabling_free(&built_in);
    link_tables_free(&tables);
    return status;
}

int source_read(const char *path, const struct source_hints *hints, struct packer *packed,
                struct error *error)
{
    if (is_histogram_file(path))
        return histogram_file_read(path, packed, error);
    struct digi_reader *reader = digi_reader_open(path, error);
    struct histograms *histograms = reader ? histograms_create(error) : NULL;
    int status = histograms ? count_digis(histograms, reader, hints->stop, error) : -1;
    if (status == 0) {
        take_settings(histograms, reader, hints);
        status = take_cabling(histograms, reader, hints->cabling, error);
    }
    if (status == 0)
        status = histograms_pack(histograms, packed, error);
    histograms_destroy(histograms);
    digi_reader_close(reader);
    return status;
}
