/* Keeps control codes in file names and file contents away from the terminal.
 *
 * Standard output and standard error get a filter, so no caller of printf has to think of it. It
 * spells a control code as "\u001b", which also leaves JSON valid. Line ends, tabs and NUL pass.
 * Code that steers the terminal on purpose uses the file descriptor. */
#ifndef CBM_COMMON_SAFE_STREAMS_H
#define CBM_COMMON_SAFE_STREAMS_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Replaces stdout and stderr. Call it once, before either is used. */
int safe_streams_install(struct error *error);

/* Writes to standard output past the filter, for what the program has made itself. Sets errno if
 * it fails. */
bool safe_streams_write_data(const void *data, size_t size);

#endif
