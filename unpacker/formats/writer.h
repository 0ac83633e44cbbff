/* Writes a digi file, in the format that its name ends with. The file appears under that name only
 * when it is whole. */
#ifndef CBM_UNPACKER_WRITER_H
#define CBM_UNPACKER_WRITER_H

#include "common/atomic_file.h"
#include "unpacker/core/json.h"
#include "unpacker/core/unpack.h"

struct writer_options {
    const char *path;
    bool compress;
    bool sync;
    const struct unpack_settings *settings; /* of the run; they must outlive the writer */
    /* For digis that come from other files. Of the settings only cabling and threads are then
     * used, and of the report only the links. */
    json_t *description;
    uint64_t expected_digis;
};

struct digi_writer {
    struct sink sink; /* for unpack_run */
    struct writer_options options;
    json_t *description; /* see description.h */
    struct atomic_file file;
    uint64_t bytes_since_hints;
    bool has_spare_blocks; /* beyond its end */
    const struct digi_format *format;
};

/* Whether the name and the options go together. Touches no file. */
int digi_writer_check(const struct writer_options *options, struct error *error);

/* Returns NULL on failure. */
struct digi_writer *digi_writer_open(const struct writer_options *options, struct error *error);

/* After a run that succeeded: completes the file, gives it its name, and tells its size. */
int digi_writer_commit(struct digi_writer *writer, const struct unpack_report *report,
                       uint64_t *size, struct error *error);

/* Removes the file unless it was committed. Takes NULL. */
void digi_writer_close(struct digi_writer *writer);

/* For the formats. Their writers start with a digi_writer, and are zeroed before `start`.
 * The last two functions may be NULL. */
struct digi_format {
    size_t writer_size;
    bool can_compress;
    int (*start)(struct digi_writer *writer, struct error *error);
    int (*finish)(struct digi_writer *writer, const struct unpack_report *report,
                  struct error *error);
    void (*release)(struct digi_writer *writer); /* also after a failed start */
};

extern const struct digi_format hdf5_format, rra_format, csv_format;

/* A format calls this after it has written, so that the disk can work meanwhile. */
void digi_writer_wrote(struct digi_writer *writer, uint64_t bytes);

#endif
