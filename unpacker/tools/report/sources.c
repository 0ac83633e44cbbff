#include "unpacker/tools/report/sources.h"

#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/detectors/sts/report/mask.h"
#include "unpacker/formats/description.h"
#include "unpacker/formats/reader.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int count_batch(struct histograms *histograms, struct module_list *modules,
                       const struct digi_reader *reader, const struct batch *batch,
                       struct error *error)
{
    size_t table = (size_t)content_find(&reader->content, sts_digi_table.name);
    const struct sts_columns digis = sts_columns(&batch->tables[table]);
    size_t count = batch->tables[table].rows;
    if (histograms_list_modules(histograms, modules, content_addresses(&reader->content, table),
                                reader->content.tables[table].address_count, error) < 0)
        return error_prefix(error, "%s", reader->path);
    for (size_t i = 0; i < count; i++) {
        struct module_counts *module = modules->of[digis.module[i]];
        size_t channel = digis.channel[i], adc = digis.adc[i];
        module->channels[channel]++;
        module->map[(adc * MODULE_CHANNELS + channel) >> histograms->map_shift]++;
    }
    histograms->total.of[COUNT_DIGIS] += count;
    histograms->total.of[TOTAL_TIMESLICES] += batch->ends_timeslice;
    return histograms_follow(histograms, batch, &reader->content, error);
}

/* A report on such a file would find no fault in the STS, whatever its state. */
static int check_has_sts(const struct digi_reader *reader, struct error *error)
{
    int table = content_find(&reader->content, sts_digi_table.name);
    if (digi_reader_present(reader) & table_bit((size_t)table))
        return 0;
    error_set(error, ERROR_NOTHING_USABLE, "%s: it has no STS digis, and a report is about those",
              reader->path);
    return error_remedy(error, "unpack the STS, and store its digis or give --histograms");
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
    if (status < 0 || check_has_sts(reader, error) < 0)
        return -1;
    return histograms_settle_lengths(histograms, error);
}

static void take_settings(struct histograms *histograms, const struct digi_reader *reader,
                          const struct source_hints *hints)
{
    const json_t *settings =
        reader->content.description ? reader->content.description : reader->settings;
    struct provenance *provenance = &histograms->provenance;
    *provenance = provenance_from_json(settings);
    provenance->run = reader->run;
    provenance->has_unknown_mask = json_object_get(settings, "mask_checksum") != NULL;
    if (!json_object_get(settings, "rules")) {
        provenance->rules = hints->rules;
        provenance->has_unknown_mode = true;
        provenance->has_unknown_rules = !hints->has_rules;
    }
    histograms_set_totals(histograms, reader->content.description);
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
    const json_t *description = reader->content.description;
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

/* The rows of a link stand together. */
static int wire_links(struct cabling *cabling, const struct table *table, struct error *error)
{
    const uint32_t *const *columns = (const uint32_t *const *)table->columns;
    const uint32_t *equipment = columns[STS_CABLING_EQUIPMENT];
    struct cabling_link *link = cabling->links = calloc(table->rows, sizeof *link);
    if (!link)
        return error_no_memory(error);
    for (size_t row = 0; row < table->rows; row++) {
        if (row == 0 || equipment[row] != equipment[row - 1]) {
            link = &cabling->links[cabling->link_count++];
            *link = (struct cabling_link){.equipment = (uint16_t)equipment[row],
                                          .elink_count = ELINK_VALUES};
            for (int elink = 0; elink < ELINK_VALUES; elink++)
                link->elinks[elink].module = UNCONNECTED;
        }
        link->elinks[columns[STS_CABLING_ELINK][row]] =
            (struct cabling_elink){.feb = (int32_t)columns[STS_CABLING_FEB][row],
                                   .module = (int32_t)columns[STS_CABLING_MODULE][row],
                                   .position = (uint8_t)columns[STS_CABLING_POSITION][row],
                                   .p_side = !columns[STS_CABLING_N_SIDE][row],
                                   .pulser = columns[STS_CABLING_PULSER][row]};
    }
    return 0;
}

static int take_stored_cabling(struct histograms *histograms, const struct digi_reader *reader,
                               const struct table *table, struct error *error)
{
    const struct content_table *digis =
        &reader->content.tables[content_find(&reader->content, sts_digi_table.name)];
    struct provenance stated = histograms->provenance;
    struct cabling cabling = {.name = stated.readout,
                              .addresses = digis->addresses.data,
                              .module_count = digis->address_count};
    int status = wire_links(&cabling, table, error) < 0
                     ? -1
                     : histograms_set_cabling(histograms, &cabling, error);
    if (status == 0 && find_mask(histograms, reader))
        histograms->provenance.has_unknown_mask = false;
    free(cabling.links);
    return status;
}

static int take_cabling(struct histograms *histograms, struct digi_reader *reader,
                        const struct cabling *hinted, struct error *error)
{
    const struct table *stored = content_constant(&reader->content, sts_cabling_table.name);
    struct tallies tallies = {0};
    struct cabling built_in = {0};
    struct error unknown;
    int status = digi_reader_tallies(reader, &tallies, error) < 0
                     ? -1
                     : histograms_set_links(histograms, &tallies, error);
    if (status == 0 && stored && stored->rows > 0)
        status = take_stored_cabling(histograms, reader, stored, error);
    else if (status == 0 && cabling_load(&built_in, histograms->provenance.readout, &unknown) == 0)
        status = histograms_set_cabling(histograms, &built_in, error);
    else if (status == 0 && hinted)
        status = histograms_set_cabling(histograms, hinted, error);
    cabling_free(&built_in);
    tallies_free(&tallies);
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
