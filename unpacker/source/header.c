/* The start of an archive, and Boost's class information. */
#include "common/text.h"
#include "unpacker/source/file_kind.h"
#include "unpacker/source/records.h"

#include <inttypes.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = sizeof BOOST_SIGNATURE - 1,
    TYPE_SIZES_AT = SIGNATURE_SIZE + sizeof(uint16_t),
    OLDEST_LIBRARY = 10,
    NEWEST_LIBRARY = 20,
};

int read_class_info(struct stream *stream, struct class_info *info, uint32_t highest_version,
                    const char *name, struct error *error)
{
    if (info->seen)
        return 0;
    uint8_t tracking = 0;
    if (READ_FIELD(stream, tracking, error) < 0 || READ_FIELD(stream, info->version, error) < 0)
        return -1;
    if (tracking != 0)
        return error_set(error, ERROR_DAMAGED, "the %s has tracking byte %d, not 0", name,
                         tracking);
    if (info->version > highest_version)
        return error_set(error, ERROR_DAMAGED,
                         "the %s has version %" PRIu32 ", and the newest known is %" PRIu32, name,
                         info->version, highest_version);
    info->seen = true;
    return 0;
}

static int refuse_foreign(const void *start, size_t size, struct error *error)
{
    const char *description = file_signature_of(start, size)->description;
    if (description)
        return error_set(error, ERROR_FOREIGN, "not a timeslice archive, but %s", description);
    return error_set(error, ERROR_FOREIGN,
                     "not a timeslice archive: byte 0 does not start Boost's signature");
}

int read_boost_header(struct stream *stream, uint16_t *library, struct error *error)
{
    uint8_t bytes[BOOST_HEADER_SIZE];
    if (READ_FIELD(stream, bytes, error) < 0 && error->kind != ERROR_TRUNCATED)
        return -1;
    size_t size = stream->position;
    if (memcmp(bytes, BOOST_SIGNATURE, size < SIGNATURE_SIZE ? size : SIGNATURE_SIZE) != 0)
        return refuse_foreign(bytes, size, error);
    /* Not ERROR_TRUNCATED: so little does not show that this ever was an archive. */
    if (size < sizeof bytes)
        return error_set(error, ERROR_DAMAGED, size ? "it is cut off" : "the file is empty");
    memcpy(library, bytes + SIGNATURE_SIZE, sizeof *library);
    if (*library < OLDEST_LIBRARY || *library > NEWEST_LIBRARY)
        return error_set(error, ERROR_DAMAGED, "Boost library version %d is not among %d to %d",
                         *library, OLDEST_LIBRARY, NEWEST_LIBRARY);
    if (memcmp(bytes + TYPE_SIZES_AT, BOOST_TYPE_SIZES, sizeof bytes - TYPE_SIZES_AT) != 0)
        return error_set(error, ERROR_DAMAGED,
                         "type sizes or byte order are not those of 64-bit little-endian Linux");
    return 0;
}

static int read_name(struct stream *stream, char *name, const char *whose, struct error *error)
{
    uint64_t size = 0;
    if (READ_FIELD(stream, size, error) < 0)
        return -1;
    if (size > MAX_NAME_BYTES)
        return error_set(error, ERROR_DAMAGED, "a %s name of %s bytes is above the limit of %s",
                         whose, text_count(size).text, text_count(MAX_NAME_BYTES).text);
    name[size] = '\0';
    return stream_read(stream, name, size, error);
}

static int check_type(const struct archive_header *header, struct error *error)
{
    if (header->type > ARCHIVE_QA)
        return error_set(error, ERROR_DAMAGED, "unknown archive type %" PRIu32, header->type);
    if (header->compression > 1)
        return error_set(error, ERROR_DAMAGED, "unknown compression %" PRIu32, header->compression);
    return 0;
}

int read_header(struct stream *stream, struct archive_header *header, struct error *error)
{
    struct class_info info = {0};
    if (read_boost_header(stream, &header->library_version, error) < 0 ||
        read_class_info(stream, &info, 2, "archive descriptor", error) < 0)
        return -1;
    header->version = info.version;
    if ((info.version >= 1 && READ_FIELD(stream, header->type, error) < 0) ||
        (info.version >= 2 && READ_FIELD(stream, header->compression, error) < 0) ||
        check_type(header, error) < 0 || READ_FIELD(stream, header->created, error) < 0 ||
        read_name(stream, header->host, "host", error) < 0 ||
        read_name(stream, header->user, "user", error) < 0)
        return -1;
    return header->compression ? stream_start_zstd(stream, error) : 0;
}

json_t *header_to_json(const struct archive_header *header)
{
    // clang-format off
    return json_pack("{ss sI so so}",
        "compression", header->compression ? "zstd" : "none",
        "created", (json_int_t)header->created,
        "host", json_from_text(header->host),
        "user", json_from_text(header->user));
    // clang-format on
}
