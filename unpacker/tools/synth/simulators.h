/* The simulations of the chosen detectors and of the stages, opened with synth's options. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_SIMULATORS_H
#define CBM_UNPACKER_TOOLS_SYNTH_SIMULATORS_H

#include "unpacker/core/simulation.h"
#include "unpacker/parameters/loader.h"

/* Starts as {0}, and must not move. */
struct simulators {
    struct beam beam;
    struct simulator of[MAX_PRODUCERS]; /* the detectors come first */
    size_t count, detector_count;
    struct loader loader;
};

/* All that simulators_open takes. Those of the simulations are added before `main` starts. */
extern struct option_spec simulator_options[];

/* The arguments outlive the simulators. Call simulators_close after a failure too. */
int simulators_open(struct simulators *simulators, const struct arguments *arguments,
                    struct error *error);
void simulators_close(struct simulators *simulators);

#endif
