/* An output that is a file, written atomically, or a stream, which cannot be replaced like one:
 * standard output as "-", a pipe, or a device such as /dev/null. atomic_file_write serves both. */
#ifndef CBM_COMMON_COMPUTE_OUTPUT_FILE_H
#define CBM_COMMON_COMPUTE_OUTPUT_FILE_H

#include "common/atomic_file.h"

bool output_file_is_standard(const char *path);
bool output_file_is_stream(const char *path);

/* Whether it can be written, so that a long run need not find out at its end. Leaves a stream
 * alone, whose reader would take the closing for its end. */
int output_file_check(const char *path, struct error *error);

int output_file_open(struct atomic_file *file, const char *path, struct error *error);
/* Gives a file its name. */
int output_file_commit(struct atomic_file *file, bool sync, struct error *error);
/* Removes a file that was not committed. Needed in every case. */
void output_file_close(struct atomic_file *file);

#endif
