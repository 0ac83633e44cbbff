/* Readouts, masks, walk tables and ASIC offsets as .par files. */
#include "tests/fuzz/parameter_use.h"

void fuzz(struct sample sample)
{
    static const struct parameter_use uses[] = {
        {"--rules=plain", "--readout=./input"},   {"--rules=production", "--readout=./input"},
        {"--rules=cbmreco", "--readout=./input"}, {"--rules=production", "--mask=input"},
        {"--rules=production", "--walk=input"},   {"--rules=production", "--asic-offsets=input"},
    };
    read_parameter_file(sample, uses[sample.choice % (sizeof uses / sizeof *uses)]);
}
