#include "unpacker/detectors/sts/report/histograms.h"

#include "unpacker/detectors/sts/rules/wiring.h"
#include "unpacker/detectors/sts/sts.h"

#include <stdlib.h>

struct histograms *histograms_create(struct error *error)
{
    struct histograms *histograms = calloc(1, sizeof *histograms);
    if (!histograms)
        (void)error_no_memory(error);
    return histograms;
}

void histograms_destroy(struct histograms *histograms)
{
    if (!histograms)
        return;
    for (size_t i = 0; i < histograms->module_count; i++) {
        free(histograms->modules[i]->map);
        free(histograms->modules[i]);
    }
    for (size_t i = 0; i < EQUIPMENT_VALUES; i++)
        if (histograms->links[i])
            free(histograms->links[i]);
    buffer_free(&histograms->timeslices);
    free(histograms);
}

void histograms_coarsen(struct histograms *histograms, unsigned map_shift)
{
    for (; histograms->map_shift < map_shift; histograms->map_shift++) {
        size_t cells = ADC_VALUES * map_columns(histograms) / 2;
        for (size_t i = 0; cells > 0 && i < histograms->module_count; i++) {
            uint64_t *map = histograms->modules[i]->map;
            for (size_t cell = 0; cell < cells; cell++)
                map[cell] = map[2 * cell] + map[2 * cell + 1];
            uint64_t *smaller = realloc(map, cells * sizeof *map);
            histograms->modules[i]->map = smaller ? smaller : map;
        }
    }
}

static void make_room(struct histograms *histograms, size_t module_count)
{
    while (histograms->map_shift < MAX_MAP_SHIFT &&
           module_count * ADC_VALUES * map_columns(histograms) > MAP_CELLS_IN_ALL)
        histograms_coarsen(histograms, histograms->map_shift + 1);
}

static size_t module_position(const struct histograms *histograms, uint32_t address)
{
    size_t low = 0, high = histograms->module_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (histograms->modules[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct module_counts *histograms_module(struct histograms *histograms, uint32_t address,
                                        struct error *error)
{
    size_t position = module_position(histograms, address), count = histograms->module_count;
    struct module_counts **place = &histograms->modules[position];
    if (position < count && (*place)->address == address)
        return *place;
    if (count == MAX_MODULES) {
        error_set(error, ERROR_TOO_LARGE, "more than %d modules in all", MAX_MODULES);
        return NULL;
    }
    make_room(histograms, count + 1);
    struct module_counts *module = calloc(1, sizeof *module);
    if (!module ||
        !(module->map = calloc(ADC_VALUES * map_columns(histograms), sizeof(uint64_t)))) {
        free(module);
        (void)error_no_memory(error);
        return NULL;
    }
    module->address = address;
    memmove(place + 1, place, (count - position) * sizeof *place);
    histograms->module_count++;
    return *place = module;
}

int histograms_list_modules(struct histograms *histograms, struct module_list *list,
                            const uint32_t *addresses, size_t count, struct error *error)
{
    make_room(histograms, count);
    for (; list->count < count; list->count++)
        if (!(list->of[list->count] = histograms_module(histograms, addresses[list->count], error)))
            return -1;
    return 0;
}

struct counters *histograms_link(struct histograms *histograms, uint16_t equipment,
                                 struct error *error)
{
    struct counters **link = &histograms->links[equipment];
    if (!*link && !(*link = calloc(1, sizeof **link)))
        (void)error_no_memory(error);
    return *link;
}

struct timeslice_count *histograms_add_timeslice(struct histograms *histograms, struct error *error)
{
    size_t size = (histograms->timeslice_count + 1) * sizeof(struct timeslice_count);
    if (buffer_reserve(&histograms->timeslices, size, error) < 0)
        return NULL;
    struct timeslice_count *list = histograms->timeslices.data;
    list[histograms->timeslice_count] = (struct timeslice_count){0};
    return &list[histograms->timeslice_count++];
}

int histograms_set_cabling(struct histograms *histograms, const struct cabling *cabling,
                           struct error *error)
{
    struct provenance *provenance = &histograms->provenance;
    /* The production rules give each link five FEB numbers, and the others as many as it has. */
    bool has_five_each = provenance->rules != RULES_PRODUCTION;
    for (size_t i = 0; i < cabling->module_count; i++) {
        struct module_counts *module = histograms_module(histograms, cabling->addresses[i], error);
        if (!module)
            return -1;
        module->has_wiring = true;
    }
    for (size_t i = 0; i < cabling->link_count; i++) {
        const struct cabling_link *link = &cabling->links[i];
        for (uint32_t number = 0; number < link->elink_count; number++) {
            const struct cabling_elink *elink = &link->elinks[number];
            if (elink->module == UNCONNECTED || elink->position >= FEB_ASICS ||
                (uint32_t)elink->feb >= MAX_FEBS)
                continue;
            size_t position = module_position(histograms, cabling->addresses[elink->module]);
            struct asic_wiring *asic =
                &histograms->modules[position]->asics[elink->p_side * FEB_ASICS + elink->position];
            has_five_each &= (size_t)elink->feb / LINK_FEBS == i;
            if (!asic->is_connected || asic->is_pulser)
                *asic = (struct asic_wiring){true, elink->pulser, (uint8_t)number, link->equipment,
                                             (uint16_t)elink->feb};
        }
    }
    snprintf(provenance->readout, sizeof provenance->readout, "%s", cabling->name);
    provenance->has_portable_febs = has_five_each || cabling_is_built_in(cabling->name);
    return 0;
}

void histograms_set_mask(struct histograms *histograms, const struct calibration *calibration)
{
    for (size_t i = 0; i < histograms->module_count; i++) {
        struct module_counts *module = histograms->modules[i];
        for (unsigned input = 0; input < MODULE_CHANNELS; input++) {
            const struct asic_wiring *asic = &module->asics[input / ASIC_CHANNELS];
            if (asic->is_connected && calibration->febs[asic->feb].masked[input % FEB_CHANNELS])
                module->masked_inputs[input / MASK_WORD_BITS] |= 1U << input % MASK_WORD_BITS;
        }
    }
}

/* The digis are sorted, so bisection finds where each bin ends. */
static void add_to_profile(uint64_t *profile, const uint32_t *times, size_t count)
{
    for (size_t first = 0; first < count;) {
        uint32_t bin = times[first] / PROFILE_BIN_NS;
        size_t end = first + 1, high = count;
        while (end < high) {
            size_t middle = (end + high) / 2;
            if (times[middle] / PROFILE_BIN_NS <= bin)
                end = middle + 1;
            else
                high = middle;
        }
        profile[bin < PROFILE_BINS ? bin : PROFILE_BINS - 1] += end - first;
        first = end;
    }
}

const char *total_name(int kind)
{
    static const char *const others[] = {"timeslices", "triggers", "event_digis"};
    return kind < COUNTER_KINDS ? counter_specs[kind].name : others[kind - COUNTER_KINDS];
}

void histograms_set_totals(struct histograms *histograms, const json_t *counters)
{
    for (int i = 0; i < TOTAL_KINDS; i++) {
        const json_t *value = json_object_get(counters, total_name(i));
        if (json_is_integer(value))
            histograms->total.of[i] = (uint64_t)json_integer_value(value);
    }
}

int histograms_set_links(struct histograms *histograms, const struct tallies *tallies,
                         struct error *error)
{
    const struct tally *tally = tallies_find(tallies, &sts_producer);
    for (size_t i = 0; tally && i < tally->link_count; i++) {
        struct counters *link = histograms_link(histograms, tally->equipment[i], error);
        if (!link)
            return -1;
        *link = tally->links[i];
    }
    return 0;
}

int histograms_follow(struct histograms *histograms, const struct batch *batch,
                      const struct content *content, struct error *error)
{
    if (!histograms->is_inside_timeslice && !histograms_add_timeslice(histograms, error))
        return -1;
    histograms->is_inside_timeslice = !batch->ends_timeslice;
    struct timeslice_count *timeslice =
        (struct timeslice_count *)histograms->timeslices.data + histograms->timeslice_count - 1;
    const struct table *digis = batch_table(batch, content, sts_digi_table.name);
    const uint32_t *times = sts_columns(digis).time;
    const struct event_ranges events = event_ranges_of(batch, content, sts_digi_table.name);
    timeslice->index = batch->timeslice_index;
    timeslice->start = batch->timeslice_start;
    if (digis->rows > 0) {
        if (timeslice->digis == 0)
            histograms->first_time = times[0];
        timeslice->digis += digis->rows;
        timeslice->length = times[digis->rows - 1] - histograms->first_time;
    }
    add_to_profile(histograms->profile, times, digis->rows);
    for (size_t i = 0; i < events.count; i++) {
        uint32_t size = events.counts[i];
        histograms->event_sizes[size < EVENT_SIZE_BINS ? size : EVENT_SIZE_BINS - 1]++;
    }
    return 0;
}

int histograms_settle_lengths(struct histograms *histograms, struct error *error)
{
    struct timeslice_count *timeslices = histograms->timeslices.data;
    uint64_t *lengths = malloc((histograms->timeslice_count + 1) * sizeof *lengths);
    if (!lengths)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < histograms->timeslice_count; i++)
        if (timeslices[i].length > 0)
            lengths[count++] = timeslices[i].length;
    uint64_t median = median_of(lengths, count);
    for (size_t i = 0; i < histograms->timeslice_count; i++)
        timeslices[i].length = median;
    free(lengths);
    return 0;
}

unsigned channel_of_input(enum rules rules, unsigned input)
{
    if (input < FEB_CHANNELS)
        return input;
    unsigned mirrored = MODULE_CHANNELS - 1 - (input - FEB_CHANNELS);
    if (rules != RULES_CBMRECO || input % 2 == 0)
        return mirrored;
    /* There the odd inputs of the p side are two channels lower, and the last wraps around. */
    return mirrored == FEB_CHANNELS ? MODULE_CHANNELS - 2 : mirrored - 2;
}

static int compare_counts(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

void sort_counts(uint64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_counts);
}

uint64_t median_of(uint64_t *values, size_t count)
{
    sort_counts(values, count);
    return count ? values[count / 2] : 0;
}
