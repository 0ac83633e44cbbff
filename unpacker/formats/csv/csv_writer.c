#include "unpacker/formats/csv/csv.h"
#include "unpacker/formats/writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_LINE = sizeof "18446744073709551615,4294967295,0x10008002,65535,255\n"
};

/* printf takes ten times as long, and a run has billions of lines. */
static char *put_decimal(char *out, uint32_t number, char after)
{
    char digits[20] = "";
    size_t start = 10;
    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    memcpy(out, digits + start, 10);
    out += 10 - start;
    *out = after;
    return out + 1;
}

static char *put_address(char *out, uint32_t address)
{
    *out++ = '0';
    *out++ = 'x';
#pragma GCC unroll 8
    for (int shift = 28; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[address >> shift & 15];
    *out = ',';
    return out + 1;
}

int csv_encode(struct batch *batch, const uint32_t *addresses, struct error *error)
{
    const struct digis digis = batch->digis;
    if (buffer_reserve(&batch->encoded, digis.count * LONGEST_LINE, error) < 0)
        return -1;
    char index[24] = "", *out = batch->encoded.data;
    int index_size = snprintf(index, sizeof index, "%" PRIu64 ",", batch->timeslice_index);
    for (size_t i = 0; i < digis.count; i++) {
        memcpy(out, index, sizeof index);
        out = put_decimal(out + index_size, digis.time[i], ',');
        out = put_address(out, addresses[digis.module[i]]);
        out = put_decimal(out, digis.channel[i], ',');
        out = put_decimal(out, digis.adc[i], '\n');
    }
    batch->encoded_size = (size_t)(out - (char *)batch->encoded.data);
    return 0;
}

static int encode(const struct sink *sink, struct batch *batch, struct error *error)
{
    const struct digi_writer *writer = (const struct digi_writer *)sink;
    return csv_encode(batch, writer->options.settings->cabling->addresses, error);
}

static int write_lines(struct sink *sink, const struct batch *batch, struct error *error)
{
    struct digi_writer *writer = (struct digi_writer *)sink;
    if (atomic_file_write(&writer->file, batch->encoded.data, batch->encoded_size, error) < 0)
        return -1;
    digi_writer_wrote(writer, batch->encoded_size);
    return 0;
}

static int start(struct digi_writer *writer, struct error *error)
{
    writer->sink = (struct sink){.seconds_per_digi = 30e-9, .encode = encode, .write = write_lines};
    return atomic_file_write(&writer->file, CSV_HEADER "\n", sizeof CSV_HEADER, error);
}

const struct digi_format csv_format = {.writer_size = sizeof(struct digi_writer), .start = start};
