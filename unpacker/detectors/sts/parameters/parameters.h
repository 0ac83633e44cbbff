/* The options that choose the rules and their parameters, turned into a cabling and a calibration.
 * docs/detectors/sts.md describes the files. */
#ifndef CBM_UNPACKER_PARAMETERS_H
#define CBM_UNPACKER_PARAMETERS_H

#include "common/arguments.h"
#include "unpacker/core/unpack.h"
#include "unpacker/detectors/sts/parameters/calibration_files.h"
#include "unpacker/parameters/parameter_file.h"

enum parameter_kind {
    PARAMETER_READOUT,
    PARAMETER_WALK,
    PARAMETER_ASIC_OFFSETS,
    PARAMETER_MASK, /* the last, as only it can have several files */
    PARAMETER_KINDS
};

enum {
    MAX_MASKS = 16
};

/* May start as {0}. */
struct parameters {
    enum rules rules;
    struct cabling cabling;
    struct calibration calibration;
    /* By kind. Further masks follow the first; they are sorted by checksum, and all differ. */
    struct parameter_file files[PARAMETER_MASK + MAX_MASKS];
    size_t file_counts[PARAMETER_KINDS];
    char *adc_cut; /* sorted by FEB, without the cuts at 0 */
};

/* Indexed by enum duplicate_rule; ends with NULL. */
extern const char *const duplicate_rule_names[];

/* The message of an ERROR_USAGE starts with the option at fault. Call parameters_free after a
 * failure too. */
int parameters_load(struct parameters *parameters, const struct arguments *options,
                    struct warning_sink warnings, struct error *error);
void parameters_free(struct parameters *parameters);

/* A mask, a walk table or ASIC offsets. */
bool parameters_have_table(const struct parameters *parameters);

/* Refuses corrected rules without any table or offset, and warns of the corrections that are off.
 */
int parameters_check_corrections(const struct parameters *parameters,
                                 const struct arguments *options, struct warning_sink warnings,
                                 struct error *error);

/* What an output records of them: a new object, or NULL if memory is short. */
struct json_t *parameters_describe(const struct parameters *parameters);

/* NULL for rules that take no mask. */
calibration_reader *mask_reader_of(enum rules rules);

bool rules_use_option(enum rules rules, const char *option);

/* Whether this value of an option is a path. */
bool option_names_file(const char *option, const char *value);

/* Finds the files that an option named, and returns their number. */
size_t parameters_files_of(const struct parameters *parameters, const char *option,
                           const struct parameter_file **files);

#endif
