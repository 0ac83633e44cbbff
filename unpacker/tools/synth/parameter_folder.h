/* The parameter folder that fits a synthetic archive. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_PARAMETER_FOLDER_H
#define CBM_UNPACKER_TOOLS_SYNTH_PARAMETER_FOLDER_H

#include "common/overwrite.h"
#include "unpacker/tools/synth/simulators.h"

enum {
    MAX_FOLDER_FILES = MAX_PRODUCERS * MAX_SIMULATED_FILES
};

/* Starts as {0}. */
struct parameter_folder {
    const char *path;
    struct folder_file {
        char *path, *text;
        size_t size;
    } files[MAX_FOLDER_FILES];
    size_t count;
};

/* Makes the files in memory, but for those that are on disk just so. Call parameter_folder_free
 * after a failure too. */
int parameter_folder_make(struct parameter_folder *folder, const char *path,
                          const struct simulators *simulators, struct error *error);
/* Creates the folder if it is not there. */
int parameter_folder_save(const struct parameter_folder *folder, bool sync, struct error *error);
void parameter_folder_free(struct parameter_folder *folder);

/* Tells such a file from one of CbmRoot's, which has the same name. */
bool is_synthetic_parameter_file(const struct old_file *file);

#endif
