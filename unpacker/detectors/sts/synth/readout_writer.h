#ifndef CBM_UNPACKER_DETECTORS_STS_SYNTH_READOUT_WRITER_H
#define CBM_UNPACKER_DETECTORS_STS_SYNTH_READOUT_WRITER_H

#include "unpacker/detectors/sts/rules/cabling.h"

#include <stdio.h>

/* Writes a cabling whose links all have the standard e-links, as a StsReadout.yaml. */
void write_standard_readout(FILE *out, const struct cabling *cabling);

#endif
