#include "tests/unit/unpacker/support/digi_files.h"

#include "tests/unit/common/support/testing.h"
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/formats/reader.h"
#include "unpacker/formats/writer.h"

enum {
    MODULES = 300,
    DIGIS_PER_TIME = 3, /* so that batches end between equal times */
    WRITTEN_AT_ONCE = 50000,
};

struct made_digi {
    uint32_t time, module, channel, adc;
};

static uint32_t address_of(uint32_t module)
{
    return 0x10000002 + module * 431 * 16;
}

static struct made_digi make_digi(const struct made_timeslice *timeslice, size_t number)
{
    size_t first = number - number % DIGIS_PER_TIME;
    if (timeslice->is_reversed && first + DIGIS_PER_TIME <= timeslice->digis)
        number = first + DIGIS_PER_TIME - 1 - number % DIGIS_PER_TIME;
    uint32_t mixed = (uint32_t)(number * 7 + timeslice->index);
    return (struct made_digi){(uint32_t)first, mixed % MODULES, mixed % 2048,
                              (mixed + (number + 1 == timeslice->changed)) % 32};
}

static void write_timeslice(struct digi_writer *writer, const struct made_timeslice *timeslice,
                            unsigned shift)
{
    struct error error;
    struct batch batch = {.timeslice_index = timeslice->index,
                          .timeslice_start = timeslice->index + 1};
    struct sink *sink = &writer->sink;
    struct table *table = batch.tables;
    batch_clear(&batch, writer->options.content);
    for (size_t done = 0; !batch.ends_timeslice;) {
        assert_int_equal(table_reserve(table, WRITTEN_AT_ONCE, &error), 0);
        const struct sts_columns digis = sts_columns(table);
        for (; done < timeslice->digis && table->rows < WRITTEN_AT_ONCE; table->rows++) {
            struct made_digi digi = make_digi(timeslice, done++);
            digis.time[table->rows] = digi.time;
            digis.module[table->rows] = (uint16_t)((digi.module + shift) % MODULES);
            digis.channel[table->rows] = (uint16_t)digi.channel;
            digis.adc[table->rows] = (uint8_t)digi.adc;
        }
        batch.ends_timeslice = done == timeslice->digis;
        if (sink_place(sink, &batch, &error) < 0 || sink_encode(sink, &batch, &error) < 0 ||
            sink_write(sink, &batch, &error) < 0)
            fail_msg("%s", error.message);
    }
    batch_free(&batch);
}

void write_made_file(const char *path, bool compress, unsigned shift,
                     const struct made_timeslice *timeslices, size_t count)
{
    struct error error;
    uint32_t addresses[MODULES];
    for (uint32_t module = 0; module < MODULES; module++)
        addresses[(module + shift) % MODULES] = address_of(module);
    struct content content = {.description = json_pack("{ss}", "rules", "plain")};
    assert_int_equal(content_set_addresses(&content, content_add(&content, &sts_digi_table),
                                           addresses, MODULES, &error),
                     0);
    struct digi_writer *writer = digi_writer_open(
        &(struct writer_options){
            .path = path, .compress = compress, .content = &content, .threads = 1},
        &error);
    assert_non_null(writer);
    for (size_t i = 0; i < count; i++)
        write_timeslice(writer, &timeslices[i], shift);
    uint64_t size = 0;
    assert_int_equal(digi_writer_commit(writer, NULL, false, &size, &error), 0);
    digi_writer_close(writer);
    content_free(&content);
}

static void assert_timeslice(struct digi_reader *reader, struct batch *batch,
                             const struct made_timeslice *timeslice)
{
    struct error error;
    const struct table *table = batch->tables;
    size_t done = 0;
    do {
        assert_int_equal(digi_reader_next(reader, batch, &error), 1);
        assert_int_equal(batch->timeslice_index, timeslice->index);
        assert_int_equal(batch->timeslice_start, timeslice->index + 1);
        const uint32_t *addresses = content_addresses(&reader->content, 0);
        const struct sts_columns digis = sts_columns(table);
        for (size_t i = 0; i < table->rows; i++) {
            struct made_digi digi = make_digi(timeslice, done++);
            if (digis.time[i] != digi.time || digis.channel[i] != digi.channel ||
                digis.adc[i] != digi.adc || addresses[digis.module[i]] != address_of(digi.module))
                fail_msg("%s: digi %zu differs", reader->path, done - 1);
        }
    } while (!batch->ends_timeslice);
    assert_int_equal(done, timeslice->digis);
}

void assert_made_file(const char *path, const struct made_timeslice *timeslices, size_t count)
{
    struct error error;
    struct batch batch = {0};
    struct digi_reader *reader = digi_reader_open(path, &error);
    assert_non_null(reader);
    for (size_t i = 0; i < count; i++)
        assert_timeslice(reader, &batch, &timeslices[i]);
    assert_int_equal(digi_reader_next(reader, &batch, &error), 0);
    batch_free(&batch);
    digi_reader_close(reader);
}
