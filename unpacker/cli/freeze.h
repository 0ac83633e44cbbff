/* `unpack --check --freeze FOLDER`, with which cbmbatch fixes the settings of a dataset. */
#ifndef CBM_UNPACKER_FREEZE_H
#define CBM_UNPACKER_FREEZE_H

#include "unpacker/cli/request.h"

/* Copies the parameter files into the folder, and prints a JSON array of the options that give
 * these settings from now on. The same settings give the same words, however they were spelt. */
int freeze_settings(const struct request *request, const struct arguments *arguments,
                    struct error *error);

#endif
