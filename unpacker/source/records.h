/* The pieces behind archive.h. Their errors give the cause, and archive.c adds the place. */
#ifndef CBM_UNPACKER_RECORDS_H
#define CBM_UNPACKER_RECORDS_H

#include "common/compute/json.h"
#include "unpacker/source/archive.h"

int read_boost_header(struct stream *stream, uint16_t *library, struct error *error);
/* Leaves the stream at the first record, with zstd started if need be. */
int read_header(struct stream *stream, struct archive_header *header, struct error *error);
json_t *header_to_json(const struct archive_header *header);

/* Reads nothing if the class has been seen. */
int read_class_info(struct stream *stream, struct class_info *info, uint32_t highest_version,
                    const char *name, struct error *error);

/* These return as archive_next does. */
int read_timeslice_record(struct archive *archive, const struct chooser *chooser,
                          struct timeslice *slice, struct error *error);
int read_microslice_records(struct archive *archive, const struct chooser *chooser,
                            struct timeslice *slice, struct error *error);

#define READ_FIELD(stream, field, error) stream_read(stream, &(field), sizeof(field), error)

#endif
