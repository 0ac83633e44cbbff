#include "unpacker/cli/own_files.h"

#include "common/compute/summary.h"
#include "unpacker/formats/reader.h"
#include "unpacker/source/file_kind.h"

static bool is_made_by(const struct old_file *file, enum file_maker maker)
{
    struct digi_reader *reader = digi_reader_open(file->path, file->error);
    bool is_same = reader && reader->maker == maker;
    digi_reader_close(reader);
    return is_same;
}

bool is_unpacked_file(const struct old_file *file)
{
    return is_canonical_csv(file) || is_made_by(file, MADE_BY_UNPACK);
}

bool is_merged_file(const struct old_file *file)
{
    return is_made_by(file, MADE_BY_MERGE);
}

bool is_canonical_csv(const struct old_file *file)
{
    return old_file_starts_with(file, "timeslice,time,address,") ||
           old_file_starts_with(file, "timeslice,address,");
}

/* That of `synth` names no program. */
bool is_summary(const struct old_file *file)
{
    return old_file_contains(file, "\"program\": ")
               ? is_summary_of(file, "cbmunpack")
               : old_file_starts_with(file, SUMMARY_START) &&
                     old_file_contains(file, "microslices\": ");
}

bool holds_histograms(const struct old_file *file)
{
    return old_file_starts_with(file, HISTOGRAM_SIGNATURE);
}
