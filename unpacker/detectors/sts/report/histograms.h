/* What a quality report is made from: the counts of any number of inputs, by module address. */
#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_HISTOGRAMS_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_HISTOGRAMS_H

#include "unpacker/core/batch.h"
#include "unpacker/core/tally.h"
#include "unpacker/detectors/sts/report/provenance.h"
#include "unpacker/detectors/sts/rules/calibration.h"
#include "unpacker/detectors/sts/rules/counters.h"
#include "unpacker/detectors/sts/sts_tables.h"

/* The totals have some counters beyond those of the STS. */
enum {
    TOTAL_TIMESLICES = COUNTER_KINDS,
    TOTAL_TRIGGERS,
    TOTAL_EVENT_DIGIS,
    TOTAL_KINDS
};

const char *total_name(int kind);

enum {
    /* With many modules, a column of the maps takes in several channels, up to a whole ASIC. */
    MAP_CELLS_IN_ALL = 1 << 20,
    MAX_MAP_SHIFT = 7,
    CHANNEL_SAMPLE_WEIGHT = 16,

    PROFILE_BIN_NS = 10 * EPOCH_NS,
    PROFILE_BINS = TIME_LIMIT / PROFILE_BIN_NS + 1,
    EVENT_SIZE_BINS = 1 << 16, /* the last takes all larger events too */
    EQUIPMENT_VALUES = 1 << 16,
    MASK_WORD_BITS = 32,
    MASK_WORDS = MODULE_CHANNELS / MASK_WORD_BITS,
};

struct asic_wiring {
    bool is_connected, is_pulser;
    uint8_t elink;
    uint16_t equipment, feb;
};

/* ASICs 0 to 7 read the n side and 8 to 15 the p side. An *input* is 128 times the ASIC plus the
 * channel on it; a *channel* is what a digi has. */
struct module_counts {
    uint32_t address;
    bool has_wiring;
    struct asic_wiring asics[MODULE_ASICS];
    uint64_t masked_inputs[MASK_WORDS];
    uint64_t channels[MODULE_CHANNELS];
    uint64_t *map; /* a row of map_columns() for each ADC value */
};

struct timeslice_count {
    uint64_t index, start; /* `start` is 0 if the file does not tell */
    uint64_t run;          /* only in a sum */
    uint64_t digis;
    uint64_t length; /* ns from the first digi to the last */
};

struct histograms {
    size_t input_count;
    struct provenance provenance;
    bool has_mixed_febs;

    struct module_counts *modules[MAX_MODULES]; /* by rising address */
    size_t module_count;
    unsigned map_shift; /* a column is 2 to this power channels wide */

    struct counters total;
    struct counters *links[EQUIPMENT_VALUES]; /* NULL for those that no input has */

    struct buffer timeslices; /* struct timeslice_count */
    size_t timeslice_count;
    uint64_t profile[PROFILE_BINS]; /* digis by their time within the timeslice */
    uint64_t event_sizes[EVENT_SIZE_BINS];

    bool is_inside_timeslice;
    uint32_t first_time; /* of that timeslice */
};

/* The modules of some histograms, by the index that the digis of one input have. Starts as {0}. */
struct module_list {
    struct module_counts *of[MAX_MODULES];
    size_t count;
};

/* Those that give a pointer give NULL on failure. */
struct histograms *histograms_create(struct error *error);
void histograms_destroy(struct histograms *histograms); /* takes NULL */

/* These add an empty one if there is none. A new module can make the maps coarser. */
struct module_counts *histograms_module(struct histograms *histograms, uint32_t address,
                                        struct error *error);
struct counters *histograms_link(struct histograms *histograms, uint16_t equipment,
                                 struct error *error);
struct timeslice_count *histograms_add_timeslice(struct histograms *histograms,
                                                 struct error *error);

/* Extends the list to `count` modules. */
int histograms_list_modules(struct histograms *histograms, struct module_list *list,
                            const uint32_t *addresses, size_t count, struct error *error);

/* Widens the columns of all maps, unless they are that wide. */
void histograms_coarsen(struct histograms *histograms, unsigned map_shift);

/* Adds the modules and their wiring. Set the rules first. */
int histograms_set_cabling(struct histograms *histograms, const struct cabling *cabling,
                           struct error *error);
/* After the wiring is known. */
void histograms_set_mask(struct histograms *histograms, const struct calibration *calibration);

/* Replaces the totals that the object has under their names. */
void histograms_set_totals(struct histograms *histograms, const json_t *counters);

/* Takes the counters of the STS links, if there are any. */
int histograms_set_links(struct histograms *histograms, const struct tallies *tallies,
                         struct error *error);

/* Counts times and events. Batches come in order. */
int histograms_follow(struct histograms *histograms, const struct batch *batch,
                      const struct content *content, struct error *error);

/* Gives all timeslices their median length, which a stray digi does not change. */
int histograms_settle_lengths(struct histograms *histograms, struct error *error);

static inline size_t map_columns(const struct histograms *histograms)
{
    return (size_t)MODULE_CHANNELS >> histograms->map_shift;
}

static inline bool input_is_masked(const struct module_counts *module, unsigned input)
{
    return module->masked_inputs[input / MASK_WORD_BITS] >> input % MASK_WORD_BITS & 1;
}

unsigned channel_of_input(enum rules rules, unsigned input);

void sort_counts(uint64_t *values, size_t count);
/* Sorts `values`. Of an even number it gives the upper one, and of none 0. */
uint64_t median_of(uint64_t *values, size_t count);

#endif
