#include "tests/unit/unpacker/support/saved_archive.h"

int archive_save(const char *path, struct archive_layout layout,
                 const struct timeslice_draft *timeslices, size_t count, struct error *error)
{
    struct archive_writer *writer = archive_writer_open(path, layout, error);
    if (!writer)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (archive_writer_add(writer, &timeslices[i], error) < 0) {
            archive_writer_discard(writer);
            return -1;
        }
    }
    return archive_writer_commit(writer, false, error);
}
