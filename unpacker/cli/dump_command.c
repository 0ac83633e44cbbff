#include "common/safe_streams.h"
#include "unpacker/cli/commands.h"
#include "unpacker/formats/csv/csv.h"
#include "unpacker/formats/reader.h"

#include <inttypes.h>

#define EVENTS_HEADER "timeslice,time,digis"

static const struct option_spec options[] = {
    {"pulser", NULL, "print the pulser stream instead", 0},
    {"events", NULL, "print the events instead, as " EVENTS_HEADER, 0},
    {0},
};

static int print_digis(struct digi_reader *reader, bool pulser, struct batch *batch,
                       struct error *error)
{
    puts(CSV_HEADER);
    if (pulser && !reader->has_pulser) {
        program_say("warning: %s has no pulser stream; only .h5 files have one, and with "
                    "--verbatim only under --rules production",
                    reader->path);
        return 0;
    }
    reader->skips_digis = pulser;
    for (int found = 0; (found = digi_reader_next(reader, batch, error));) {
        if (pulser)
            digis_swap(&batch->digis, &batch->pulser);
        if (found < 0 || csv_encode(batch, reader->addresses.data, error) < 0)
            return -1;
        if (!safe_streams_write_data(batch->encoded.data, batch->encoded_size))
            return error_errno(error, ERROR_WRITE, "cannot write to standard output");
    }
    return 0;
}

static int print_events(struct digi_reader *reader, struct batch *batch, struct error *error)
{
    if (!reader->has_events) {
        error_set(error, ERROR_USAGE, "%s: it has no list of events", reader->path);
        return error_remedy(error, "unpack with --trigger to an .h5 file");
    }
    reader->skips_digis = true;
    puts(EVENTS_HEADER);
    int found = 0;
    while ((found = digi_reader_next(reader, batch, error)) > 0) {
        for (size_t i = 0; i < batch->events.count; i++) {
            const struct event *event = &batch->events.list[i];
            printf("%" PRIu64 ",%" PRIu32 ".%c,%" PRIu32 "\n", batch->timeslice_index,
                   event->doubled_time / 2, event->doubled_time % 2 ? '5' : '0', event->count);
        }
    }
    return found;
}

static int run(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "name one digi file");
    bool pulser = arguments_has(arguments, "pulser"), events = arguments_has(arguments, "events");
    if (pulser && events)
        return error_set(error, ERROR_USAGE, "choose either --pulser or --events");
    struct digi_reader *reader = digi_reader_open(arguments->words[0], error);
    struct batch batch = {0};
    int status = -1;
    if (reader)
        status = events ? print_events(reader, &batch, error)
                        : print_digis(reader, pulser, &batch, error);
    batch_free(&batch);
    digi_reader_close(reader);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .usage = "FILE [--pulser|--events]",
    .summary = "Print the digis of a digi file as CSV",
    .details =
        "The columns are " CSV_HEADER ". Times are in ns since the\n"
        "origin of their timeslice. A file that fails its checksums ends with exit code 65.\n",
    .examples = "  cbmunpack dump digis.h5 | head\n"
                "  cbmunpack dump digis.h5 --events > events.csv\n",
    .options = {options},
    .run = run,
};
