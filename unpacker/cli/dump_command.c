#include "unpacker/cli/commands.h"
#include "unpacker/digifile/csv.h"
#include "unpacker/digifile/reader.h"

static int print_digis(struct digi_reader *reader, struct batch *batch, struct error *error)
{
    puts(CSV_HEADER);
    for (int found = 0; (found = digi_reader_next(reader, batch, error));) {
        if (found < 0 || csv_encode(batch, reader->addresses.data, error) < 0)
            return -1;
        if (fwrite(batch->encoded.data, 1, batch->encoded_size, stdout) < batch->encoded_size)
            return error_errno(error, ERROR_WRITE, "cannot write to standard output");
    }
    return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "name one digi file");
    struct digi_reader *reader = digi_reader_open(arguments->words[0], error);
    struct batch batch = {0};
    int status = reader ? print_digis(reader, &batch, error) : -1;
    batch_free(&batch);
    digi_reader_close(reader);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .usage = "FILE",
    .summary = "Print the digis of a digi file as CSV",
    .details =
        "The columns are " CSV_HEADER ". Times are in ns since the\n"
        "origin of their timeslice. A file that fails its checksums ends with exit code 65.\n",
    .examples = "  cbmunpack dump digis.h5 | head\n",
    .run = run,
};
