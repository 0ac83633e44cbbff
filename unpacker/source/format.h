/* The fixed parts of flesnet's archives. See docs/formats.md. */
#ifndef CBM_UNPACKER_FORMAT_H
#define CBM_UNPACKER_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "archives are read without conversion");

/* A file starts with the signature, a u16 library version, and the sizes of the writer's types. */
#define BOOST_SIGNATURE "\x16\0\0\0\0\0\0\0serialization::archive"
#define BOOST_TYPE_SIZES "\4\10\4\10\1\0\0\0"
#define BOOST_HEADER_SIZE (sizeof BOOST_SIGNATURE - 1 + 2 + sizeof BOOST_TYPE_SIZES - 1)

enum archive_type {
    ARCHIVE_TIMESLICES,
    ARCHIVE_MICROSLICES,
    ARCHIVE_RESULTS,
    ARCHIVE_QA
};

struct microslice_descriptor {
    uint8_t header_id, header_version;
    uint16_t equipment;
    uint16_t flags;
    uint8_t system, format;
    uint64_t start; /* Unix ns */
    uint32_t crc;
    uint32_t size;
    uint64_t offset; /* in the writer's buffer; only differences have meaning */
};

_Static_assert(sizeof(struct microslice_descriptor) == 32, "the layout is that of the file");

/* A crash or a copy that broke off can leave zeros in a file. */
static inline bool descriptor_is_blank(const struct microslice_descriptor *descriptor)
{
    static const char zeros[sizeof(struct microslice_descriptor)] = "";
    return memcmp(descriptor, zeros, sizeof zeros) == 0;
}

#endif
