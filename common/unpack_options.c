#include "common/unpack_options.h"

#include "common/compute/execution.h"

const struct option_spec unpack_setting_options[] = {
    {"setup", "FILE", "take these settings from a file; options given here win over it", 0},
    {"run", "N", "the run, for set-up and cabling; default: as the inputs' names tell", 0},
    {"valid-runs", "FIRST-LAST", "refuse an input whose name tells another run", 0},
    {"readout", "CABLING", "mcbm2021, mcbm2022 (runs 2060 to 2610) or a file; no default", 0},
    {"rules", "RULES", "plain (raw digis, the default), or CbmRoot's production or cbmreco", 0},
    {"verbatim", NULL, "give exactly CbmRoot's result, with overlap and pulser hits", 0},
    {"mask", "FILE...", "channels to drop, .par or YAML by the rules; several masks add up", 0},
    {"walk", "FILE", "time walk table; .par for production, YAML for cbmreco", 0},
    {"asic-offsets", "FILE", "production: ns to subtract per ASIC, for modules without walk", 0},
    {"adc-cut", "F:N,...", "production: on FEB F, drop hits with an ADC up to N", 0},
    {"duplicates", "MODE", "production: drop repeats by time, or adc too; default: off", 0},
    {"time-offset", "NS", "production: subtract this from every time; may be negative", 0},
    {"trigger", "W,N,D,lo,hi", "N digis within W ns trigger an event from lo to hi ns; dead time D",
     0},
    {"events-only", NULL, "keep only the digis that lie in events", 0},
    {"compress", NULL, "compress an .h5 or .rra output, which is slower", 0},
    {"allow-truncated", NULL, "keep the whole timeslices of a cut-off archive", 0},
    {"max-loss", "PERCENT", "fail if more of the data is lost; default: 1, none if verbatim", 0},
    {"skip", "N", "leave out the first N timeslices", 0},
    {"limit", "N", "stop after N timeslices", 0},
    {0},
};

const struct option_spec unpack_execution_options[] = {
    EXECUTION_OPTIONS("; all give the same digis"),
    {"devices", "LIST", "the GPUs to use, such as 0,2; default: all that are visible", 0},
    {"no-sync", NULL, "do not wait until the output is on disk; for scratch output", 0},
    {0},
};
