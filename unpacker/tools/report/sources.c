#include "unpacker/tools/report/sources.h"

#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/formats/reader.h"

#include <stdlib.h>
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
        provenance->has_unknown_rules = !hints->has_rules;
    }
    for (int i = 0; i < COUNTER_KINDS; i++) {
        const json_t *value = json_object_get(reader->description, counter_specs[i].name);
        if (json_is_integer(value))
            histograms->total.of[i] = (uint64_t)json_integer_value(value);
    }
}

/* A digi file has only the path and the checksum of its mask. */
static void look_for_mask(struct histograms *histograms, const json_t *description)
{
    const char *path = json_string_value(json_object_get(description, "mask_file"));
    const char *checksum = json_string_value(json_object_get(description, "mask_checksum"));
    calibration_reader *read_mask = mask_reader_of(histograms->provenance.rules);
    const struct cabling any_cabling = {.feb_count = MAX_FEBS};
    struct parameter_file file = {0};
    struct calibration calibration = {0};
    struct error gone;
    struct stat status;
    if (path && checksum && read_mask && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        parameter_file_read(&file, path, MAX_PARAMETER_BYTES, (struct warning_sink){0}, &gone) ==
            0 &&
        strcmp(file.checksum, checksum) == 0 &&
        calibration_create(&calibration, &any_cabling, &gone) == 0 &&
        read_mask(&calibration, &any_cabling, &file, &gone) == 0) {
        histograms_set_mask(histograms, &calibration);
        histograms->provenance.has_unknown_mask = false;
    }
    calibration_free(&calibration);
    parameter_file_free(&file);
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
    look_for_mask(histograms, reader->description);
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
