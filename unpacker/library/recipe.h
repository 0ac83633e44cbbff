/* Options and the names of inputs, checked and turned into the settings of a run. */
#ifndef CBM_UNPACKER_LIBRARY_RECIPE_H
#define CBM_UNPACKER_LIBRARY_RECIPE_H

#include "unpacker/detectors/sts/parameters/parameters.h"
#include "unpacker/parameters/setup.h"

/* Expands %n sequences, and warns of gaps. */
int recipe_add_input(struct path_list *inputs, const char *name, struct warning_sink warnings,
                     struct error *error);

/* Takes --skip, --limit and --allow-truncated. */
int recipe_take_selection(struct unpack_settings *settings, const struct arguments *options,
                          struct error *error);

/* Leaves `settings` pointing into `parameters` and `inputs`. Free `setup` and `parameters` after a
 * failure too. */
int recipe_load(struct unpack_settings *settings, struct setup *setup,
                struct parameters *parameters, const struct arguments *options,
                const struct path_list *inputs, struct warning_sink warnings, struct error *error);

#endif
