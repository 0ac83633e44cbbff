/* The subcommands of cbmunpack, each in a file of its own. */
#ifndef CBM_UNPACKER_COMMANDS_H
#define CBM_UNPACKER_COMMANDS_H

#include "common/program.h"

extern const struct command unpack_command, dump_command, info_command, verify_command,
    diff_command, merge_command, report_command, serve_command, synth_command, estimate_command,
    settings_command;

#endif
