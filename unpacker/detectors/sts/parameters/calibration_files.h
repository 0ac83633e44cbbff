/* Masks, walk tables and ASIC offsets. Each reader adds its file to a calibration. */
#ifndef CBM_UNPACKER_CALIBRATION_FILES_H
#define CBM_UNPACKER_CALIBRATION_FILES_H

#include "unpacker/detectors/sts/rules/calibration.h"
#include "unpacker/parameters/parameter_file.h"

typedef int calibration_reader(struct calibration *calibration, const struct cabling *cabling,
                               struct parameter_file *file, struct error *error);

/* The production rules: numbers between white space. For a walk table that is valid but looks cut
 * off, the result is 1 and `error` says so. */
calibration_reader read_par_mask, read_par_walk, read_par_asic_offsets;

/* The cbmreco rules. */
calibration_reader read_yaml_mask, read_yaml_walk;

#define TIME_CORRECTION                                                                            \
    ((struct quantity){"a correction in ns", -MAX_CORRECTION_NS, MAX_CORRECTION_NS})

#endif
