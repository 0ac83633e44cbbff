#include "common/safe_streams.h"
#include "unpacker/cli/commands.h"
#include "unpacker/formats/csv/csv.h"
#include "unpacker/formats/reader.h"
#include "unpacker/pipeline/producers.h"

/* Each switch has the name of the table that it prints. */
static const struct option_spec options[] = {
    {"detector", "NAME", "print the digis of that detector; default: the file's first", 0},
    {"pulser", NULL, "print the pulser stream instead", 0},
    {"events", NULL, "print the events instead, with their numbers of digis", 0},
    {"clusters", NULL, "print the clusters instead", 0},
    {"hits", NULL, "print the hits instead", 0},
    {0},
};

/* Leaves `name` NULL if no option chooses a table. */
static int choose_table(const struct arguments *arguments, const char **name, struct error *error)
{
    for (const struct option_spec *option = options; option->name; option++) {
        if (!arguments_has(arguments, option->name))
            continue;
        if (*name)
            return error_set(error, ERROR_USAGE, "choose one table: either %s or --%s", *name,
                             option->name);
        const char *given = option->value ? arguments_value(arguments, option->name) : option->name;
        const struct table_spec *spec = table_spec_named(given);
        if (!spec)
            return error_set(error, ERROR_USAGE, "there is no detector or table '%s'", given);
        *name = spec->name;
    }
    return 0;
}

static int print_rows(struct digi_reader *reader, size_t table, const struct text_layout *layout,
                      struct error *error)
{
    struct batch batch = {0};
    int status = 0;
    reader->wanted = table_bit(table);
    while (status == 0 && (status = digi_reader_next(reader, &batch, error)) > 0) {
        status = csv_encode(&batch, &reader->content, table, layout, error);
        if (status == 0 && !safe_streams_write_data(batch.encoded.data, batch.encoded_size))
            status = error_errno(error, ERROR_WRITE, "cannot write to standard output");
    }
    batch_free(&batch);
    return status;
}

static struct name_list names_of(const struct content *content, table_set tables)
{
    struct name_list names = {""};
    for (; tables; tables &= tables - 1)
        name_list_add(&names, content->tables[table_set_first(tables)].spec.name);
    return names;
}

/* An .rra file tells only at its end which tables it has. */
static void warn_if_absent(const struct digi_reader *reader, size_t table)
{
    const table_set present = digi_reader_present(reader);
    if (!(present & table_bit(table)))
        program_say("warning: %s has no rows of %s, only of %s", reader->path,
                    reader->content.tables[table].spec.name,
                    names_of(&reader->content, present).text);
}

static int print_table(struct digi_reader *reader, const char *name, bool may_lack_it,
                       struct error *error)
{
    const struct content *content = &reader->content;
    size_t table =
        name ? (size_t)content_find(content, name) : table_set_first(content_stored(content));
    bool is_stored = content->tables[table].is_stored;
    if (!is_stored && !may_lack_it) {
        error_set(error, ERROR_USAGE, "%s: it has no table %s, only %s", reader->path,
                  content->tables[table].spec.name,
                  names_of(content, content_stored(content)).text);
        return error_remedy(
            error, "unpack with --trigger, --event-config, --hits or --detectors to an .h5 file");
    }
    struct text_layout layout;
    text_layout_of(content, table, &layout);
    puts(csv_header_of(&layout).text);
    if (!is_stored) {
        program_say("warning: %s has no pulser stream; only .h5 files have one, and with "
                    "--verbatim only under --rules production",
                    reader->path);
        return 0;
    }
    if (print_rows(reader, table, &layout, error) < 0)
        return -1;
    if (!name)
        warn_if_absent(reader, table);
    return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    const char *name = NULL;
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "name one digi file");
    if (choose_table(arguments, &name, error) < 0)
        return -1;
    bool pulser = arguments_has(arguments, "pulser");
    struct digi_reader *reader =
        digi_reader_open_as(arguments->words[0], pulser ? NULL : name, error);
    int status = reader ? print_table(reader, name, pulser, error) : -1;
    digi_reader_close(reader);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .usage = "FILE [--detector NAME | --pulser | --events | --clusters | --hits]",
    .summary = "Print a table of a digi file as CSV",
    .details = "The first line names the columns. Times are in ns since the origin of their\n"
               "timeslice. A file that fails its checksums ends with exit code 65.\n",
    .examples = "  cbmunpack dump digis.h5 | head\n"
                "  cbmunpack dump digis.h5 --detector tof > tof.csv\n"
                "  cbmunpack dump digis.h5 --events > events.csv\n",
    .options = {options},
    .run = run,
};
