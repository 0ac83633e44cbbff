/* Readouts, masks and walk tables in CbmRoot's YAML. */
#include "tests/fuzz/parameter_use.h"

void fuzz(struct sample sample)
{
    static const struct parameter_use uses[] = {
        {"--rules=plain", "--readout=./input"},   {"--rules=production", "--readout=./input"},
        {"--rules=cbmreco", "--readout=./input"}, {"--rules=cbmreco", "--mask=input"},
        {"--rules=cbmreco", "--walk=input"},
    };
    read_parameter_file(sample, uses[sample.choice % (sizeof uses / sizeof *uses)]);
}
