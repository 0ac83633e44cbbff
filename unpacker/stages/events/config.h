/* The rules of events, as CbmRoot's EventbuildConfig.yaml gives them. See docs/events.md. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_CONFIG_H
#define CBM_UNPACKER_STAGES_EVENTS_CONFIG_H

#include "unpacker/parameters/parameter_file.h"

/* The detectors that the file can name. The last two never have digis. */
enum event_detector {
    EVENT_STS,
    EVENT_BMON,
    EVENT_TOF,
    EVENT_MUCH,
    EVENT_TRD,
    EVENT_TRD2D,
    EVENT_RICH,
    EVENT_PSD,
    EVENT_FSD,
    EVENT_DETECTORS
};

/* Those of their tables. */
extern const char *const event_detector_names[EVENT_DETECTORS];

/* What an event takes of one detector, and what the selector asks of that. */
struct event_part {
    bool has_window;
    double low, high; /* ns around the trigger */
    uint32_t min_digis, min_layers;
    uint32_t *masked; /* addresses, in rising order */
    size_t masked_count;
};

/* Starts as {0}. */
struct event_config {
    enum event_detector detector; /* that triggers */
    double window, dead_time;     /* ns */
    uint32_t threshold;           /* at least 1 */
    struct event_part parts[EVENT_DETECTORS];
};

/* Call event_config_free after a failure too. */
int event_config_read(struct event_config *config, struct parameter_file *file,
                      struct error *error);
bool event_part_masks(const struct event_part *part, uint32_t address);
void event_config_free(struct event_config *config);

#endif
