#include "common/unpack_options.h"

const struct option_spec unpack_setting_options[] = {
    {"readout", "CABLING", "mcbm2021, or mcbm2022 (runs 2060 to 2610); there is no default", 0},
    {"rules", "RULES", "plain (the default): raw digis, with pulser hits and overlap", 0},
    {"trigger", "W,N,D,lo,hi", "N digis within W ns trigger an event from lo to hi ns; dead time D", 0},
    {"events-only", NULL, "keep only the digis that lie in events", 0},
    {"compress", NULL, "deflate the HDF5 output: less than half the size, but slower", 0},
    {"allow-truncated", NULL, "keep the whole timeslices of a cut-off archive", 0},
    {"skip", "N", "leave out the first N timeslices", 0},
    {"limit", "N", "stop after N timeslices", 0},
    {0},
};

const struct option_spec unpack_execution_options[] = {
    {"backend", "BACKEND", "auto (the default), reference, cpu or cuda; all give the same digis", 0},
    {"simd", "LEVEL", "auto (the default), avx512, avx2 or none", 0},
    {"threads", "N", "default: OMP_NUM_THREADS, else the CPUs that the process may use", 0},
    {"devices", "LIST", "the GPUs to use, such as 0,2; default: all that are visible", 0},
    {"no-sync", NULL, "do not wait until the output is on disk; for scratch output", 0},
    {0},
};
