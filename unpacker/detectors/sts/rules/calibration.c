#include "unpacker/detectors/sts/rules/calibration.h"

#include <stdlib.h>

int calibration_create(struct calibration *calibration, const struct cabling *cabling,
                       struct error *error)
{
    *calibration = (struct calibration){
        .febs = calloc(cabling->feb_count + 1, sizeof *calibration->febs),
        .walks = calloc(cabling->module_count + 1, sizeof *calibration->walks),
    };
    if (calibration->febs && calibration->walks)
        return 0;
    calibration_free(calibration);
    return error_no_memory(error);
}

void calibration_free(struct calibration *calibration)
{
    free(calibration->febs);
    free(calibration->walks);
    *calibration = (struct calibration){0};
}
