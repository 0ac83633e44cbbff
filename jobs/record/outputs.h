/* What a done attempt has left on disk, and whether that still counts.
 *
 * Beside its output an attempt may have made *extras*, such as a trajectory. Its field `extras`
 * lists each with `path` (from the output folder, if it lies there), `bytes` and `checksum`. */
#ifndef CBM_JOBS_RECORD_OUTPUTS_H
#define CBM_JOBS_RECORD_OUTPUTS_H

#include "jobs/record/manifest.h"
#include "jobs/record/marks.h"

/* Adds the file at that absolute path to the attempt's extras. */
int attempt_add_extra(const char *directory, struct attempt *attempt, const char *path,
                      struct error *error);
/* Reads them. Returns 0, 1 with the fault in `error` if one has other contents, or -1. */
int attempt_verify_extras(const char *directory, const struct attempt *attempt,
                          struct error *error);

/* Whether the input still has the size and modification time that the attempt saw. */
bool attempt_has_read(const struct attempt *attempt, const struct stat *input);

/* Why a done attempt no longer counts, as the name of a cause, or NULL if it does. Reads no file's
 * contents. If an extra is at fault, `*extra` becomes its path, for the caller to free. */
const char *attempt_flaw(const char *directory, const struct manifest_archive *archive,
                         const struct attempt *attempt, struct marks marks, char **extra);

#endif
