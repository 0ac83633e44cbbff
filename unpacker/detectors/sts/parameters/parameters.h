/* The options that choose the rules and their parameters, turned into a cabling and a calibration.
 * docs/cbmroot.md describes the files. */
#ifndef CBM_UNPACKER_PARAMETERS_H
#define CBM_UNPACKER_PARAMETERS_H

#include "common/arguments.h"
#include "unpacker/core/unpack.h"
#include "unpacker/detectors/sts/parameters/calibration_files.h"
#include "unpacker/parameters/parameter_file.h"

enum parameter_kind {
    PARAMETER_READOUT,
    PARAMETER_MASK,
    PARAMETER_WALK,
    PARAMETER_ASIC_OFFSETS,
    PARAMETER_KINDS
};

/* May start as {0}. */
struct parameters {
    enum rules rules;
    struct cabling cabling;
    struct calibration calibration;
    struct parameter_file files[PARAMETER_KINDS]; /* without a path if there is no such file */
    char *adc_cut;                                /* sorted by FEB, without the cuts at 0 */
};

/* Indexed by enum duplicate_rule; ends with NULL. */
extern const char *const duplicate_rule_names[];

/* The message of an ERROR_USAGE starts with the option at fault. Call parameters_free after a
 * failure too. */
int parameters_load(struct parameters *parameters, const struct arguments *options,
                    struct warning_sink warnings, struct error *error);
void parameters_free(struct parameters *parameters);

/* What an output records of them: a new object, or NULL if memory is short. */
struct json_t *parameters_describe(const struct parameters *parameters);

/* NULL for rules that take no mask. */
calibration_reader *mask_reader_of(enum rules rules);

bool rules_use_option(enum rules rules, const char *option);

/* Whether this value of an option is a path. */
bool option_names_file(const char *option, const char *value);

/* The file that an option named, or NULL. */
const struct parameter_file *parameters_file_of(const struct parameters *parameters,
                                                const char *option);

#endif
