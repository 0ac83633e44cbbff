/* `unpack --check --freeze FOLDER`, with which cbmbatch fixes the settings of a dataset. */
#ifndef CBM_UNPACKER_FREEZE_H
#define CBM_UNPACKER_FREEZE_H

#include "unpacker/cli/request.h"

/* Prints a JSON array of the options that give these settings from now on. */
int freeze_settings(const struct request *request, const struct arguments *arguments,
                    struct error *error);

#endif
