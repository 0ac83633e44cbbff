/* Which files the commands of cbmunpack know as their own; see common/overwrite.h. */
#ifndef CBM_UNPACKER_CLI_OWN_FILES_H
#define CBM_UNPACKER_CLI_OWN_FILES_H

#include "common/overwrite.h"

bool is_unpacked_file(const struct old_file *file);
bool is_merged_file(const struct old_file *file);
/* It does not say which command made it. */
bool is_canonical_csv(const struct old_file *file);
bool is_summary(const struct old_file *file);
bool holds_histograms(const struct old_file *file);

#endif
