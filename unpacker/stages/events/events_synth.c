/* An event configuration for synthetic archives, and the stations of their TOF. */
#include "unpacker/core/simulation.h"
#include "unpacker/stages/events/events.h"

enum {
    SYNTHETIC_TOF_MODULES = 4,
    SYNTHETIC_TOF_COUNTERS = 5,
};

/* The configuration would keep no event without these. */
static int open_simulation(struct simulator *simulator, struct loader *loader, struct error *error)
{
    (void)loader, (void)error;
    size_t found = 0;
    for (const struct simulator *earlier = simulator->first; earlier < simulator; earlier++)
        for (size_t i = EVENT_STS; i <= EVENT_TOF; i++)
            found += strcmp(earlier->producer->name, event_detector_names[i]) == 0;
    simulator->has_no_files = found <= EVENT_TOF;
    return 0;
}

static void write_config(FILE *out, const void *state)
{
    (void)state;
    fputs("trigger: {detector: TOF, window: 20, threshold: 8, deadtime: 50}\n"
          "eventbuilder:\n"
          "  BMON: [-50, 50]\n"
          "  STS: [-60, 60]\n"
          "  MUCH: [-100, 100]\n"
          "  TRD: [-300, 300]\n"
          "  TRD2D: [-200, 200]\n"
          "  TOF: [-20, 60]\n"
          "  RICH: [-60, 60]\n"
          "selector:\n"
          "  minDigis: {BMON: 1, STS: 2, TOF: 8}\n"
          "  minLayers: {STS: 1, TOF: 3}\n",
          out);
}

/* Each module is a station. */
static void write_stations(FILE *out, const void *state)
{
    (void)state;
    fprintf(out, "NbSm: [%d]\nNbRpc: [%d]\nrpcs:\n  -\n", SYNTHETIC_TOF_MODULES,
            SYNTHETIC_TOF_COUNTERS);
    for (int i = 0; i < SYNTHETIC_TOF_MODULES * SYNTHETIC_TOF_COUNTERS; i++)
        fprintf(out, "    - {trackingStationId: %d}\n", i / SYNTHETIC_TOF_COUNTERS);
}

/* CbmRoot's name for it. Unpacking reads it only if --event-config says so. */
static const struct file_spec config_file = {.in_folder = {{0, "EventbuildConfig.yaml"}}};

const struct simulation events_simulation = {
    .files = {{&config_file, write_config, false}, {&tof_stations_file, write_stations, false}},
    .open = open_simulation,
};
