/* What a detector or stage sees while it opens: the options, and its parameter files, which an
 * option names or the run chooses in the folder of --parameters. The loader keeps each file that it
 * has read. So outputs record its checksum and cbmbatch freezes it, with no code in the producer.
 */
#ifndef CBM_UNPACKER_PARAMETERS_LOADER_H
#define CBM_UNPACKER_PARAMETERS_LOADER_H

#include "common/path_list.h"
#include "unpacker/core/producer.h"
#include "unpacker/parameters/parameter_file.h"

/* A kind of parameter file. */
struct file_spec {
    const char *option; /* that names one; it stands among the producer's options, with FILE */
    /* Its names in CbmRoot's folder, by rising first run from 0. None if the folder has none. */
    struct {
        unsigned first_run;
        const char *name;
    } in_folder[5];
    bool is_optional;
    const char *remedy; /* if it is missing; may be NULL */
};

struct loader {
    const struct arguments *options; /* with those of the set-up file */
    const struct path_list *inputs;
    bool verbatim;
    struct warning_sink warnings;
    struct content *content; /* with the tables of all earlier producers */
};

/* Reads the file that the option names, or else that of the folder. It lives as long as the
 * settings. `*file` is NULL if an optional one is not given. */
int loader_file(struct loader *loader, const struct file_spec *spec, struct parameter_file **file,
                struct error *error);

/* For a value that follows the run. `first_runs` rise from 0. Gives the place of the last one that
 * the run has reached, and leaves `*period` as it is if neither --run nor the inputs' names tell a
 * run. Fails if the inputs lie in different periods. */
int loader_period(struct loader *loader, const unsigned *first_runs, size_t count, size_t *period,
                  struct error *error);

/* Gives the one spelling of an option's value for freezing, if that is not the given text. NULL
 * means the same as leaving the option out. */
void loader_spell(struct loader *loader, const char *option, const char *value);

void loader_warn(const struct loader *loader, const char *format, ...) PRINTF_LIKE(2);

#endif
