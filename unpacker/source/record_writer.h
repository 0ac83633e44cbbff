/* Lays out what records.h reads: the header and the records of flesnet's archives. */
#ifndef CBM_UNPACKER_RECORD_WRITER_H
#define CBM_UNPACKER_RECORD_WRITER_H

#include "unpacker/core/packer.h"
#include "unpacker/source/archive.h"

void put_u64(struct packer *out, uint64_t number);
void put_text(struct packer *out, const char *text);

/* Puts nothing if the class has been seen. */
void put_class_info(struct packer *out, struct class_info *info);
void put_list_start(struct packer *out, struct class_info *list, uint64_t count,
                    uint32_t item_version);

/* A message starts with the first, and a file with the second. */
void put_boost_header(struct packer *out, uint16_t library);
void put_header(struct packer *out, const struct archive_header *header);

/* A timeslice's record is its start, the block of each component after its size as a u64, the start
 * of the components, and each of these. */
void put_record_start(struct packer *out, struct record_classes *classes,
                      const struct timeslice *slice);
void put_components_start(struct packer *out, struct record_classes *classes, size_t count);
void put_component(struct packer *out, struct record_classes *classes,
                   const struct component *component);

#endif
