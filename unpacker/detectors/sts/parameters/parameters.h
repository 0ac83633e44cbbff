/* The options and files of the STS, turned into a cabling and a calibration. docs/detectors/sts.md
 * describes them. */
#ifndef CBM_UNPACKER_PARAMETERS_H
#define CBM_UNPACKER_PARAMETERS_H

#include "unpacker/detectors/sts/parameters/calibration_files.h"
#include "unpacker/detectors/sts/rules/sts_settings.h"
#include "unpacker/parameters/loader.h"

/* The key under which an output lists the FEB and the channel of all that were masked. */
#define MASKED_CHANNELS "masked_channels"

extern const struct file_spec sts_readout_file, sts_mask_files, sts_walk_file;

/* Starts as {0}, and must not move. */
struct parameters {
    struct sts_settings settings;
    struct cabling cabling;
    struct calibration calibration;
};

/* The message of an ERROR_USAGE starts with the option at fault. Call parameters_free after a
 * failure too. */
int parameters_load(struct parameters *parameters, struct loader *loader, struct error *error);
void parameters_free(struct parameters *parameters);

/* The cabling alone. */
int parameters_load_cabling(struct cabling *cabling, struct loader *loader, struct error *error);

/* NULL for rules that take no mask. */
calibration_reader *mask_reader_of(enum rules rules);

bool rules_use_option(enum rules rules, const char *option);

#endif
