/* FairRoot's parameter files (.par). They hold containers such as
 *
 *     [CbmExamplePar]
 *     // a comment
 *     NrOfLinks: Int_t 2
 *     Shifts: Double_t \
 *       0.5 1.5 \ # another comment
 *       2.5
 *     ####
 *
 * A line that starts with # ends the container. Anywhere else, # and // start a comment. Integers
 * are written as in C. */
#ifndef CBM_UNPACKER_PAR_FILE_H
#define CBM_UNPACKER_PAR_FILE_H

#include "unpacker/parameters/parameter_file.h"

enum {
    MAX_PAR_VALUES = 1 << 22 /* of one entry */
};

enum par_type {
    PAR_INT,
    PAR_DOUBLE,
    PAR_IGNORED /* may be there, and is not read */
};

/* A table of these ends with {0}. */
struct par_spec {
    const char *name;
    enum par_type type;
    const struct quantity *quantity; /* NULL for any Int_t, or any finite number */
};

struct par_value {
    double number; /* exact for an Int_t */
    unsigned line;
};

struct par_entry {
    const char *name;
    unsigned line;
    size_t count;
    struct par_value *values;
};

struct par_container {
    struct parameter_file *file;
    struct par_entry *entries; /* in the order of the specs */
    size_t entry_count;
};

/* Whether the file holds any of CbmRoot's containers, and so is no YAML. */
bool par_is_par_file(const struct parameter_file *file);

/* Reads the container `name`, given without brackets. Refuses an entry that is missing, given twice
 * or of another type, and warns of unknown ones. Call par_free after a failure too. */
int par_read(struct par_container *container, struct parameter_file *file, const char *name,
             const struct par_spec *specs, struct error *error);
void par_free(struct par_container *container);

/* Checks the number of an entry's values. The message names `source`, the entry that determines
 * it, unless that is NULL. */
int par_expect_count(const struct par_container *container, size_t entry, size_t needed,
                     const char *source, struct error *error);

#endif
