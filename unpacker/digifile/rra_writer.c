/* The sink for .rra files. A record gives the number of its digis before them, so that number is
 * filled in when the timeslice ends: in the file, or in memory if zstd has yet to see it. */
#include "common/text.h"
#include "unpacker/digifile/description.h"
#include "unpacker/digifile/rra_layout.h"
#include "unpacker/digifile/writer.h"
#include "unpacker/source/archive.h"

#include <inttypes.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 2 * MAX_NAME_BYTES,
    PACKED_BYTES = 1 << 20,
    MOST_ZSTD_THREADS = 16,
};

/* A header, or what stands before or after the digis of a record. */
struct piece {
    size_t size;
    uint8_t bytes[PIECE_BYTES];
};

struct rra_writer {
    struct digi_writer base;
    uint64_t records, all_digis;
    bool is_inside;    /* of a record */
    uint64_t digis;    /* of that record */
    uint64_t count_at; /* where their number belongs */
    uint64_t position; /* in the file, or in `record` with zstd */
    ZSTD_CCtx *zstd;
    struct buffer record, packed;
};

static void put(struct piece *piece, const void *data, size_t size)
{
    memcpy(piece->bytes + piece->size, data, size);
    piece->size += size;
}

static void put_number(struct piece *piece, uint64_t number, size_t size)
{
    put(piece, &number, size);
}

static void put_text(struct piece *piece, const char *text)
{
    put_number(piece, strlen(text), sizeof(uint64_t));
    put(piece, text, strlen(text));
}

static void put_class_info(struct piece *piece, bool is_first_of_class)
{
    put_number(piece, 0, is_first_of_class ? RRA_CLASS_INFO_SIZE : 0);
}

static void put_empty_fields(struct piece *piece, int first, int end, bool in_first_record)
{
    for (const struct rra_field *field = rra_fields + first; field < rra_fields + end; field++) {
        bool is_new = in_first_record && !field->has_previous_type;
        put_class_info(piece, is_new && field->shape != RRA_BARE);
        put_class_info(piece, is_new);
        put_number(piece, 0, sizeof(uint64_t)); /* elements */
        put_number(piece, 0, sizeof(uint32_t)); /* their version */
        if (field->shape == RRA_PARTITIONED)    /* one offset, 0, and no addresses */
            put(piece, (uint64_t[]){1, 0, 0}, 3 * sizeof(uint64_t));
        if (field->shape == RRA_NAMED)
            put_text(piece, "no name");
    }
}

static int store(struct rra_writer *writer, const void *data, size_t size, struct error *error)
{
    if (atomic_file_write(&writer->base.file, data, size, error) < 0)
        return -1;
    digi_writer_wrote(&writer->base, size);
    return 0;
}

static int append(struct rra_writer *writer, const void *data, size_t size, struct error *error)
{
    writer->position += size;
    if (!writer->zstd)
        return store(writer, data, size, error);
    if (buffer_reserve(&writer->record, writer->position, error) < 0)
        return -1;
    memcpy((char *)writer->record.data + writer->position - size, data, size);
    return 0;
}

static int compress_record(struct rra_writer *writer, ZSTD_EndDirective mode, struct error *error)
{
    ZSTD_inBuffer in = {writer->record.data, writer->position, 0};
    writer->position = 0;
    size_t left = 0;
    do {
        ZSTD_outBuffer out = {writer->packed.data, PACKED_BYTES, 0};
        left = ZSTD_compressStream2(writer->zstd, &out, &in, mode);
        if (ZSTD_isError(left))
            return error_set(error, ERROR_WRITE, "%s: cannot write: zstd: %s",
                             writer->base.options.path, ZSTD_getErrorName(left));
        if (store(writer, out.dst, out.pos, error) < 0)
            return -1;
    } while (mode == ZSTD_e_end ? left > 0 : in.pos < in.size);
    return 0;
}

static int begin_record(struct rra_writer *writer, const struct batch *batch, struct error *error)
{
    struct piece head;
    head.size = 0;
    put_class_info(&head, writer->records == 0);
    put_number(&head, batch->timeslice_index, sizeof(uint64_t));
    put_number(&head, batch->timeslice_start, sizeof(uint64_t));
    put_empty_fields(&head, 0, RRA_STS_FIELD + 1, writer->records == 0);
    writer->count_at = writer->position + head.size - sizeof(uint32_t) - sizeof(uint64_t);
    writer->digis = 0;
    return append(writer, head.bytes, head.size, error);
}

static int end_record(struct rra_writer *writer, struct error *error)
{
    struct piece tail;
    tail.size = 0;
    put_empty_fields(&tail, RRA_STS_FIELD + 1, RRA_FIELDS, writer->records++ == 0);
    if (append(writer, tail.bytes, tail.size, error) < 0)
        return -1;
    if (writer->zstd) {
        memcpy((char *)writer->record.data + writer->count_at, &writer->digis, sizeof(uint64_t));
        return compress_record(writer, ZSTD_e_continue, error);
    }
    if (pwrite(writer->base.file.descriptor, &writer->digis, sizeof(uint64_t),
               (off_t)writer->count_at) != sizeof(uint64_t))
        return error_errno(error, ERROR_WRITE, "%s: cannot write", writer->base.options.path);
    return 0;
}

static int write_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    static const uint8_t digi_class_info[RRA_CLASS_INFO_SIZE] = {0};
    struct rra_writer *writer = (struct rra_writer *)sink;
    if (!writer->is_inside && begin_record(writer, batch, error) < 0)
        return -1;
    if (batch->digis.count > 0 && writer->all_digis == 0 &&
        append(writer, digi_class_info, sizeof digi_class_info, error) < 0)
        return -1;
    if (append(writer, batch->encoded.data, batch->encoded_size, error) < 0)
        return -1;
    writer->digis += batch->digis.count;
    writer->all_digis += batch->digis.count;
    writer->is_inside = !batch->ends_timeslice;
    return batch->ends_timeslice ? end_record(writer, error) : 0;
}

static uint32_t lost_bits(uint32_t address)
{
    return (address & ~(uint32_t)RRA_ADDRESS_BITS) ^ RRA_ADDRESS_BASE;
}

static int encode(const struct sink *sink, struct batch *batch, struct error *error)
{
    const struct writer_options *options = &((const struct digi_writer *)sink)->options;
    const uint32_t *addresses = options->settings->cabling->addresses;
    const struct digis digis = batch->digis;
    batch->encoded_size = digis.count * sizeof(struct rra_digi);
    if (buffer_reserve(&batch->encoded, batch->encoded_size, error) < 0)
        return -1;
    struct rra_digi *packed = batch->encoded.data;
    uint32_t lost = 0;
#pragma omp simd reduction(| : lost)
    for (size_t i = 0; i < digis.count; i++) {
        uint32_t address = addresses[digis.module[i]], kept = address >> RRA_ADDRESS_SHIFT;
        lost |= lost_bits(address);
        packed[i].time = digis.time[i] | kept >> 16 << 31;
        packed[i].channel_adc = (uint16_t)(digis.channel[i] << 5 | digis.adc[i]);
        packed[i].address = (uint16_t)kept;
    }
    if (!lost)
        return 0;
    const uint16_t *module = digis.module;
    while (!lost_bits(addresses[*module]))
        module++;
    error_set(error, ERROR_TOO_LARGE,
              "%s: an .rra file cannot hold the module address 0x%08" PRIx32
              ", only those from 0x10000002 to 0x101ffff2 that end in 2",
              options->path, addresses[*module]);
    return error_remedy(error, "correct the address, or write an .h5 file");
}

static void put_user(struct piece *header, json_t *description)
{
    json_t *settings = description_settings(description);
    char *text = json_dumps(settings, JSON_COMPACT), user[MAX_NAME_BYTES];
    const char *name = getenv("USER");
    snprintf(user, sizeof user, "%.64s%s%s", name ? name : "unknown", text ? RRA_SETTINGS_MARK : "",
             text ? text : "");
    put_text(header, user);
    free(text);
    json_decref(settings);
}

static int write_header(struct rra_writer *writer, struct error *error)
{
    struct piece header = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    put(&header, BOOST_SIGNATURE, sizeof BOOST_SIGNATURE - 1);
    put_number(&header, RRA_LIBRARY_VERSION, sizeof(uint16_t));
    put(&header, BOOST_TYPE_SIZES, sizeof BOOST_TYPE_SIZES - 1);
    put_number(&header, 0, sizeof(uint8_t)); /* no tracking */
    put_number(&header, RRA_DESCRIPTOR_VERSION, sizeof(uint32_t));
    put_number(&header, ARCHIVE_RESULTS, sizeof(uint32_t));
    put_number(&header, writer->base.options.compress, sizeof(uint32_t));
    put_number(&header, (uint64_t)time(NULL), sizeof(uint64_t));
    put_text(&header, host);
    put_user(&header, writer->base.description);
    return append(writer, header.bytes, header.size, error);
}

static int start_zstd(struct rra_writer *writer, struct error *error)
{
    int threads = writer->base.options.settings->threads;
    threads = threads ? threads : omp_get_max_threads();
    writer->position = 0;
    writer->zstd = ZSTD_createCCtx();
    if (!writer->zstd)
        return error_no_memory(error);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
    if (threads > 1)
        ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_nbWorkers,
                               threads < MOST_ZSTD_THREADS ? threads : MOST_ZSTD_THREADS);
    return buffer_reserve(&writer->packed, PACKED_BYTES, error);
}

static int start(struct digi_writer *base, struct error *error)
{
    struct rra_writer *writer = (struct rra_writer *)base;
    base->sink = (struct sink){base->options.compress ? 25e-9 : 5e-9, NULL, encode, write_batch};
    if (write_header(writer, error) < 0)
        return -1;
    return base->options.compress ? start_zstd(writer, error) : 0;
}

static int finish(struct digi_writer *base, const struct unpack_report *report, struct error *error)
{
    struct rra_writer *writer = (struct rra_writer *)base;
    (void)report;
    return writer->zstd ? compress_record(writer, ZSTD_e_end, error) : 0;
}

static void release(struct digi_writer *base)
{
    struct rra_writer *writer = (struct rra_writer *)base;
    ZSTD_freeCCtx(writer->zstd);
    buffer_free(&writer->record);
    buffer_free(&writer->packed);
}

const struct digi_format rra_format = {sizeof(struct rra_writer), true, start, finish, release};
