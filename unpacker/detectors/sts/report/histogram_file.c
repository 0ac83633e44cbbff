#include "unpacker/detectors/sts/report/histogram_file.h"

#include "common/text.h"
#include "unpacker/source/file_kind.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

enum {
    FORMAT_VERSION = 1,
    SIGNATURE_SIZE = sizeof HISTOGRAM_SIGNATURE - 1,
    LARGEST_FILE = 1 << 30,
};

/* The wiring of an ASIC as one number. */
enum {
    WIRING_CONNECTED = 1,
    WIRING_PULSER = 2,
    WIRING_ELINK_SHIFT = 2,
    WIRING_FEB_SHIFT = 8,
    WIRING_EQUIPMENT_SHIFT = 24,
};

static uint64_t wiring_to_number(const struct asic_wiring *asic)
{
    return (uint64_t)asic->equipment << WIRING_EQUIPMENT_SHIFT |
           (uint64_t)asic->feb << WIRING_FEB_SHIFT | (uint64_t)asic->elink << WIRING_ELINK_SHIFT |
           (asic->is_pulser ? WIRING_PULSER : 0) | (asic->is_connected ? WIRING_CONNECTED : 0);
}

static struct asic_wiring wiring_from_number(uint64_t number)
{
    return (struct asic_wiring){
        .is_connected = number & WIRING_CONNECTED,
        .is_pulser = number & WIRING_PULSER,
        .elink = (uint8_t)((number >> WIRING_ELINK_SHIFT) % ELINK_VALUES),
        .equipment = (uint16_t)(number >> WIRING_EQUIPMENT_SHIFT),
        .feb = (uint16_t)((number >> WIRING_FEB_SHIFT) % MAX_FEBS),
    };
}

static void pack_header(struct packer *packer, const struct provenance *provenance)
{
    json_t *counters = json_array();
    for (int i = 0; i < TOTAL_KINDS; i++)
        json_array_append_new(counters, json_string(total_name(i)));
    json_t *header = provenance_to_json(provenance);
    json_object_set_new(header, "counters", counters);
    char *text = json_dumps(header, JSON_COMPACT);
    packer->has_failed |= !text;
    if (text) {
        pack_number(packer, strlen(text));
        pack_bytes(packer, text, strlen(text));
    }
    free(text);
    json_decref(header);
}

static void pack_counters(struct packer *packer, const struct counters *counters)
{
    for (int i = 0; i < TOTAL_KINDS; i++)
        pack_number(packer, counters->of[i]);
}

static void pack_links(struct packer *packer, const struct histograms *histograms)
{
    size_t count = 0;
    for (size_t equipment = 0; equipment < EQUIPMENT_VALUES; equipment++)
        count += histograms->links[equipment] != NULL;
    pack_number(packer, count);
    for (size_t equipment = 0; equipment < EQUIPMENT_VALUES; equipment++) {
        if (histograms->links[equipment]) {
            pack_number(packer, equipment);
            pack_counters(packer, histograms->links[equipment]);
        }
    }
}

static void pack_timeslices(struct packer *packer, const struct histograms *histograms)
{
    const struct timeslice_count *timeslice = histograms->timeslices.data;
    pack_number(packer, histograms->timeslice_count);
    for (size_t i = 0; i < histograms->timeslice_count; i++, timeslice++) {
        pack_number(packer, timeslice->index);
        pack_number(packer, timeslice->start);
        pack_number(packer, timeslice->digis);
        pack_number(packer, timeslice->length);
    }
}

static void pack_modules(struct packer *packer, const struct histograms *histograms)
{
    pack_number(packer, histograms->map_shift);
    pack_number(packer, histograms->module_count);
    for (size_t i = 0; i < histograms->module_count; i++) {
        const struct module_counts *module = histograms->modules[i];
        pack_number(packer, module->address);
        pack_number(packer, module->has_wiring);
        for (int asic = 0; asic < MODULE_ASICS; asic++)
            pack_number(packer, wiring_to_number(&module->asics[asic]));
        pack_counts(packer, module->masked_inputs, MASK_WORDS);
        pack_counts(packer, module->channels, MODULE_CHANNELS);
        pack_counts(packer, module->map, ADC_VALUES * map_columns(histograms));
    }
}

int histograms_pack(const struct histograms *histograms, struct packer *packed, struct error *error)
{
    packed->size = 0;
    pack_bytes(packed, HISTOGRAM_SIGNATURE, SIGNATURE_SIZE);
    pack_number(packed, FORMAT_VERSION);
    pack_header(packed, &histograms->provenance);
    pack_counters(packed, &histograms->total);
    pack_links(packed, histograms);
    pack_timeslices(packed, histograms);
    pack_counts(packed, histograms->profile, PROFILE_BINS);
    pack_counts(packed, histograms->event_sizes, EVENT_SIZE_BINS);
    pack_modules(packed, histograms);
    uint64_t checksum = XXH3_64bits(packed->bytes.data, packed->size);
    pack_bytes(packed, &checksum, sizeof checksum);
    return packed->has_failed ? error_no_memory(error) : 0;
}

bool is_histogram_file(const char *path)
{
    return file_signature_at(path)->kind == FILE_HISTOGRAMS;
}

static int damaged(const char *fault, struct error *error)
{
    error_set(error, ERROR_DAMAGED, "damaged: the histograms %s", fault);
    return error_remedy(error, "copy the file again, or report on the digi file instead");
}

/* What lies between the signature and the checksum. */
static struct unpacker body_of(const struct packer *packed)
{
    const uint8_t *bytes = packed->bytes.data;
    return (struct unpacker){bytes + SIGNATURE_SIZE, bytes + packed->size - sizeof(uint64_t),
                             false};
}

static int check_packed(const struct packer *packed, struct error *error)
{
    uint64_t checksum = 0;
    if (packed->size <= SIGNATURE_SIZE + sizeof checksum)
        return damaged("are cut off", error);
    struct unpacker body = body_of(packed);
    uint64_t version = unpack_number(&body, UINT64_MAX);
    if (version > FORMAT_VERSION) {
        error_set(error, ERROR_FOREIGN, "its format version is %s, and the newest known is %d",
                  text_count(version).text, FORMAT_VERSION);
        return error_remedy(error, "use a newer cbmunpack");
    }
    memcpy(&checksum, body.end, sizeof checksum);
    return checksum == XXH3_64bits(packed->bytes.data, packed->size - sizeof checksum)
               ? 0
               : damaged("are cut off, or do not match their checksum", error);
}

static int read_whole(FILE *file, struct packer *packed, struct error *error)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return error_errno(error, ERROR_READ, "cannot read");
    if (status.st_size > LARGEST_FILE)
        return error_set(error, ERROR_TOO_LARGE, "no histogram file is larger than %s",
                         text_bytes(LARGEST_FILE).text);
    if (buffer_reserve(&packed->bytes, (size_t)status.st_size, error) < 0)
        return -1;
    packed->size = fread(packed->bytes.data, 1, (size_t)status.st_size, file);
    return ferror(file) ? error_errno(error, ERROR_READ, "cannot read") : 0;
}

int histogram_file_read(const char *path, struct packer *packed, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", path);
    int status = read_whole(file, packed, error) < 0 ? -1 : check_packed(packed, error);
    fclose(file);
    return status < 0 ? error_prefix(error, "%s", path) : 0;
}

static int add_provenance(struct histograms *sum, const json_t *header, struct error *error)
{
    const struct provenance own = provenance_from_json(header);
    if (sum->input_count++ > 0)
        return provenance_add(&sum->provenance, &own, error);
    sum->provenance = own;
    return 0;
}

/* A file names its counters, so that a new one does not make a new format. */
struct counter_order {
    size_t count;
    int kinds[4 * TOTAL_KINDS]; /* TOTAL_KINDS for an unknown one */
};

static int add_header(struct histograms *sum, struct unpacker *body, struct counter_order *order,
                      struct error *error)
{
    uint64_t size = unpack_number(body, LARGEST_FILE);
    const char *text = unpack_bytes(body, size);
    json_t *header = text ? json_loadb(text, size, 0, NULL) : NULL;
    const json_t *names = json_object_get(header, "counters");
    size_t count = json_array_size(names);
    body->has_failed |= count == 0 || count > sizeof order->kinds / sizeof *order->kinds;
    for (size_t i = 0; i < count && !body->has_failed; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        int kind = name ? 0 : TOTAL_KINDS;
        while (kind < TOTAL_KINDS && strcmp(name, total_name(kind)) != 0)
            kind++;
        order->kinds[order->count++] = kind;
    }
    int status = body->has_failed ? 0 : add_provenance(sum, header, error);
    json_decref(header);
    return status;
}

static void add_counters(struct counters *sum, struct unpacker *body,
                         const struct counter_order *order)
{
    for (size_t i = 0; i < order->count; i++) {
        uint64_t value = unpack_number(body, UINT64_MAX);
        if (order->kinds[i] < TOTAL_KINDS)
            sum->of[order->kinds[i]] += value;
    }
}

static int add_links(struct histograms *sum, struct unpacker *body,
                     const struct counter_order *order, struct error *error)
{
    for (uint64_t left = unpack_number(body, EQUIPMENT_VALUES); left > 0; left--) {
        struct counters *link =
            histograms_link(sum, (uint16_t)unpack_number(body, UINT16_MAX), error);
        if (!link)
            return -1;
        add_counters(link, body, order);
    }
    return 0;
}

static int add_timeslices(struct histograms *sum, struct unpacker *body, struct error *error)
{
    for (uint64_t left = unpack_number(body, UINT64_MAX); left > 0 && !body->has_failed; left--) {
        struct timeslice_count *timeslice = histograms_add_timeslice(sum, error);
        if (!timeslice)
            return -1;
        timeslice->run = sum->provenance.run;
        timeslice->index = unpack_number(body, UINT64_MAX);
        timeslice->start = unpack_number(body, UINT64_MAX);
        timeslice->digis = unpack_number(body, UINT64_MAX);
        timeslice->length = unpack_number(body, UINT32_MAX);
    }
    return 0;
}

static void add_wiring(struct histograms *sum, struct module_counts *module, struct unpacker *body)
{
    module->has_wiring |= unpack_number(body, 1) == 1;
    for (struct asic_wiring *asic = module->asics; asic < module->asics + MODULE_ASICS; asic++) {
        struct asic_wiring own = wiring_from_number(unpack_number(body, UINT64_MAX));
        if (!asic->is_connected)
            *asic = own;
        sum->has_mixed_febs |= own.is_connected && own.feb != asic->feb;
    }
    uint64_t masked_inputs[MASK_WORDS] = {0};
    unpack_counts_onto(body, masked_inputs, MASK_WORDS, 0);
    for (int i = 0; i < MASK_WORDS; i++)
        module->masked_inputs[i] |= masked_inputs[i];
}

static int add_modules(struct histograms *sum, struct unpacker *body, struct error *error)
{
    unsigned shift = (unsigned)unpack_number(body, MAX_MAP_SHIFT);
    histograms_coarsen(sum, shift);
    for (uint64_t left = unpack_number(body, MAX_MODULES); left > 0 && !body->has_failed; left--) {
        struct module_counts *module =
            histograms_module(sum, (uint32_t)unpack_number(body, UINT32_MAX), error);
        if (!module)
            return -1;
        add_wiring(sum, module, body);
        unpack_counts_onto(body, module->channels, MODULE_CHANNELS, 0);
        unpack_counts_onto(body, module->map, (size_t)ADC_VALUES * MODULE_CHANNELS >> shift,
                           sum->map_shift - shift);
    }
    return 0;
}

int histograms_add(struct histograms *sum, const struct packer *packed, struct error *error)
{
    struct unpacker body = body_of(packed);
    struct counter_order order = {0};
    unpack_number(&body, FORMAT_VERSION);
    if (add_header(sum, &body, &order, error) < 0)
        return -1;
    add_counters(&sum->total, &body, &order);
    if (add_links(sum, &body, &order, error) < 0 || add_timeslices(sum, &body, error) < 0)
        return -1;
    unpack_counts_onto(&body, sum->profile, PROFILE_BINS, 0);
    unpack_counts_onto(&body, sum->event_sizes, EVENT_SIZE_BINS, 0);
    if (add_modules(sum, &body, error) < 0)
        return -1;
    return body.has_failed || body.next != body.end
               ? damaged("are not laid out as they should be", error)
               : 0;
}
