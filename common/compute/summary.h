/* The JSON object that a program writes when it has ended, also after a failure. */
#ifndef CBM_COMMON_COMPUTE_SUMMARY_H
#define CBM_COMMON_COMPUTE_SUMMARY_H

#include "common/compute/execution.h"
#include "common/compute/json.h"
#include "common/overwrite.h"

/* What every summary says. */
struct summary_basics {
    const char *program;
    struct execution execution; /* what ran */
    const char *device;         /* the GPU's name; NULL or "" without one */
    double seconds;
    const struct error *failure; /* NULL after a success */
};

/* The program adds its own keys, and the times of its stages to the object under "seconds". */
json_t *summary_create(const struct summary_basics *basics);

/* Adds a regular file's absolute path to the list under that key, by which cbmbatch learns of files
 * that it has not named itself: "extra_inputs" or "extra_outputs". Takes NULL too. */
void summary_add_file(json_t *summary, const char *key, const char *path);

#define SUMMARY_START "{\n  \"format_version\": "
bool is_summary_of(const struct old_file *file, const char *program);

/* Whether a summary can be written there. "-" is standard output, and NULL is no summary. */
int summary_check(const char *path, struct error *error);

/* Frees `summary`. Numbers with a fraction keep `digits` digits; 17 read back exactly. */
int summary_write(const char *path, json_t *summary, int digits, bool sync, struct error *error);

#endif
