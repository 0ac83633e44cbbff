/* The sink for .rra files. A record gives the number of its digis before them, so that number is
 * filled in when the timeslice ends: in the file, or in memory if zstd has yet to see it. */
#include "common/text.h"
#include "unpacker/formats/description.h"
#include "unpacker/formats/rra/rra_layout.h"
#include "unpacker/formats/writer.h"
#include "unpacker/source/record_writer.h"

#include <inttypes.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    PACKED_BYTES = 1 << 20,
    MOST_ZSTD_THREADS = 16,
};

struct rra_writer {
    struct digi_writer base;
    struct rra_classes classes;
    struct packer fields; /* the header, or what stands around the digis of a record */
    bool is_inside;       /* of a record */
    uint64_t digis;       /* of that record */
    uint64_t count_at;    /* where their number belongs */
    uint64_t position;    /* in the file, or in `record` with zstd */
    ZSTD_CCtx *zstd;
    struct buffer record, packed;
};

static void put_empty_fields(struct rra_writer *writer, int first, int end)
{
    struct packer *out = &writer->fields;
    for (int number = first; number < end; number++) {
        struct field_classes *classes = classes_of_field(&writer->classes, number);
        enum rra_shape shape = rra_fields[number].shape;
        if (shape != RRA_BARE)
            put_class_info(out, &classes->wrapper);
        put_list_start(out, &classes->vector, 0, 0);
        if (shape == RRA_PARTITIONED) /* one offset, 0, and no addresses */
            pack_bytes(out, (uint64_t[]){1, 0, 0}, 3 * sizeof(uint64_t));
        if (shape == RRA_NAMED)
            put_text(out, "no name");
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

static int append_fields(struct rra_writer *writer, struct error *error)
{
    size_t size = writer->fields.size;
    writer->fields.size = 0;
    return writer->fields.has_failed ? error_no_memory(error)
                                     : append(writer, writer->fields.bytes.data, size, error);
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

static void begin_record(struct rra_writer *writer, const struct batch *batch)
{
    struct packer *out = &writer->fields;
    put_class_info(out, &writer->classes.record);
    put_u64(out, batch->timeslice_index);
    put_u64(out, batch->timeslice_start);
    put_empty_fields(writer, 0, RRA_STS_FIELD + 1);
    writer->count_at = writer->position + out->size - sizeof(uint32_t) - sizeof(uint64_t);
    writer->digis = 0;
}

static int end_record(struct rra_writer *writer, struct error *error)
{
    put_empty_fields(writer, RRA_STS_FIELD + 1, RRA_FIELDS);
    if (append_fields(writer, error) < 0)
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
    struct rra_writer *writer = (struct rra_writer *)sink;
    if (!writer->is_inside)
        begin_record(writer, batch);
    if (batch->digis.count > 0)
        put_class_info(&writer->fields, &writer->classes.fields[RRA_STS_FIELD].element);
    if (append_fields(writer, error) < 0 ||
        append(writer, batch->encoded.data, batch->encoded_size, error) < 0)
        return -1;
    writer->digis += batch->digis.count;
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

static void name_user(struct archive_header *header, json_t *description)
{
    json_t *settings = description_settings(description);
    settings = settings ? settings : json_object();
    json_object_set_new(settings, "format_version", json_integer(RRA_SETTINGS_VERSION));
    if (json_object_get(description, MERGED_FROM))
        json_object_set_new(settings, "merged", json_true());
    json_object_set(settings, "run", json_object_get(description, "run"));
    char *text = json_dumps(settings, JSON_COMPACT);
    const char *name = getenv("USER");
    snprintf(header->user, sizeof header->user, "%.64s%s%s", name ? name : "unknown",
             text ? RRA_SETTINGS_MARK : "", text ? text : "");
    free(text);
    json_decref(settings);
}

static int write_header(struct rra_writer *writer, struct error *error)
{
    struct archive_header header = {.library_version = RRA_LIBRARY_VERSION,
                                    .version = RRA_DESCRIPTOR_VERSION,
                                    .type = ARCHIVE_RESULTS,
                                    .compression = writer->base.options.compress,
                                    .created = time(NULL)};
    gethostname(header.host, HOST_NAME_MAX);
    name_user(&header, writer->base.description);
    put_header(&writer->fields, &header);
    return append_fields(writer, error);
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
    buffer_free(&writer->fields.bytes);
    buffer_free(&writer->record);
    buffer_free(&writer->packed);
}

const struct digi_format rra_format = {sizeof(struct rra_writer), true, start, finish, release};
