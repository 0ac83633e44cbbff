/* The syntax of a set-up file, and the choice among its sections. */
#ifndef CBM_UNPACKER_SETUP_FILE_H
#define CBM_UNPACKER_SETUP_FILE_H

#include "common/arguments.h"
#include "common/run_number.h"
#include "unpacker/parameters/setup.h"

#include <libconfig.h>

enum {
    MAX_SETUP_BYTES = 1 << 17 /* libconfig's time grows with the square of a group's size */
};

/* Checks the names and types of all settings, and that no run lies in two sections. `config` must
 * be initialised. */
int setup_file_parse(config_t *config, const struct setup_schema *schema,
                     const struct parameter_file *file, struct error *error);

/* The setting of an option in a group, or NULL. The group may be NULL. */
const config_setting_t *setup_file_setting(const config_setting_t *group,
                                           const struct option_spec *spec);

bool setup_file_has_sections(const config_t *config);

/* NULL if no section has that run. */
const config_setting_t *setup_file_section(const config_t *config, unsigned run);

struct run_range section_runs(const config_setting_t *section);

/* "1575-2059, 2060 and later" */
void setup_file_list_runs(const config_t *config, char *text, size_t size);

#endif
