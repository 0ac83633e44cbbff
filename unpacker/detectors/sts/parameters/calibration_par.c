/* The tables of the production rules. Line breaks mean nothing, and nothing is a comment. */
#include "unpacker/detectors/sts/parameters/calibration_files.h"

#include "unpacker/detectors/sts/parameters/module_index.h"

#include <inttypes.h>

/* CbmRoot's macro lists these with every walk table, which spares them the ASIC offsets. */
static const uint32_t pulser_modules[] = {0x10107C02, 0x101FFC02};

static struct token start_reading(struct parameter_file *file)
{
    struct token text = file_whole_text(file), rest = text, word;
    if (!token_next_word(&rest, &word))
        file_warn(file, 1, "the file is empty");
    return text;
}

static int next_of_record(const struct parameter_file *file, struct token *rest, struct token *word,
                          struct error *error)
{
    unsigned line = word->line;
    return token_next_word(rest, word) ? 0 : file_error(file, line, error, "cut off in a record");
}

/* A spreadsheet writes "3,17" or "3;17". This gives the channel back to `rest`. */
static void end_at_separator(struct token *feb, struct token *rest)
{
    size_t length = strcspn(feb->start, ",; \t\n");
    if (length == 0 || length >= feb->length)
        return;
    rest->start -= feb->length - length - 1;
    rest->length += feb->length - length - 1;
    feb->length = length;
}

int read_par_mask(struct calibration *calibration, const struct cabling *cabling,
                  struct parameter_file *file, struct error *error)
{
    const struct quantity feb_number = {"a FEB", 0, (int64_t)cabling->feb_count - 1};
    const struct quantity channel_number = {"a channel", 0, FEB_CHANNELS - 1};
    for (struct token rest = start_reading(file), word; token_next_word(&rest, &word);) {
        int64_t feb, channel;
        unsigned line = word.line;
        end_at_separator(&word, &rest);
        if (file_integer(file, word, 10, feb_number, &feb, error) < 0 ||
            next_of_record(file, &rest, &word, error) < 0 ||
            file_integer(file, word, 10, channel_number, &channel, error) < 0)
            return error_remedy(error, "under --rules production a mask holds pairs 'FEB channel', "
                                       "as sts_mask_channels.par does, and no comments");
        if (word.line != line)
            file_warn(file, line,
                      "FEB %" PRId64 " has no channel on its line, and takes the %" PRId64
                      " of line %u",
                      feb, channel, word.line);
        calibration->febs[feb].masked[channel] = true;
    }
    return 0;
}

struct walk_record {
    int64_t address, row;
    double coefficients[WALK_COEFFICIENTS];
};

static int read_walk_record(const struct parameter_file *file, const struct module_index *index,
                            struct token *rest, struct token word, struct walk_record *record,
                            struct error *error)
{
    static const struct quantity row_number = {"a row", 0, MODULE_ASICS - 1};
    int64_t *address = &record->address;
    if (!token_is_integer(word, 16, address) || *address < 0 || *address > UINT32_MAX ||
        !(*address >> 28 == 1 || module_index_find(index, (uint32_t)*address)))
        return file_error(file, word.line, error,
                          "expected a module address such as 0x10008002, not %s",
                          token_quote(word).text);
    if (next_of_record(file, rest, &word, error) < 0 ||
        file_integer(file, word, 10, row_number, &record->row, error) < 0)
        return -1;
    for (int i = 0; i < WALK_COEFFICIENTS; i++)
        if (next_of_record(file, rest, &word, error) < 0 ||
            file_real(file, word, TIME_CORRECTION, &record->coefficients[i], error) < 0)
            return -1;
    return 0;
}

/* A cut between two records leaves a valid file, and this is the only sign of it. */
static bool alone_lacks_rows(const struct module_index *index, const struct module_walk *last)
{
    size_t listed = 0, whole = 0;
    for (const struct module_walk *walk = index->walks; walk < index->walks + index->count;
         walk++) {
        listed += walk->is_listed;
        whole += !memchr(walk->lengths, 0, MODULE_ASICS);
    }
    return last && memchr(last->lengths, 0, MODULE_ASICS) && whole > 0 && listed == whole + 1;
}

static int read_walk_records(struct parameter_file *file, const struct module_index *index,
                             struct error *error)
{
    int64_t last_unknown = -1;
    struct module_walk *walk = NULL;
    for (struct token rest = start_reading(file), word; token_next_word(&rest, &word);) {
        struct walk_record record;
        if (read_walk_record(file, index, &rest, word, &record, error) < 0)
            return error_remedy(
                error,
                "under --rules production a walk table holds records 'address row' "
                "with %d coefficients, as mStsAsicTimeWalk.par of 2022 does, and no "
                "comments",
                WALK_COEFFICIENTS);
        walk = module_index_find(index, (uint32_t)record.address);
        if (!walk) {
            if (record.address != last_unknown)
                file_warn(file, word.line,
                          "module 0x%08" PRIx64 " is not in the readout, and is ignored",
                          record.address);
            last_unknown = record.address;
            continue;
        }
        if (walk->lengths[record.row])
            file_warn(file, word.line,
                      "row %" PRId64 " of module 0x%08" PRIx64 " replaces an earlier one",
                      record.row, record.address);
        walk->is_listed = true;
        walk->lengths[record.row] = WALK_COEFFICIENTS;
        memcpy(walk->rows[record.row], record.coefficients, sizeof record.coefficients);
    }
    if (!alone_lacks_rows(index, walk))
        return 0;
    file_error(file, file->line_count, error,
               "only the last module lacks rows; the file may be cut off");
    return 1;
}

int read_par_walk(struct calibration *calibration, const struct cabling *cabling,
                  struct parameter_file *file, struct error *error)
{
    struct module_index index;
    if (module_index_open(&index, cabling, calibration, error) < 0)
        return -1;
    int status = read_walk_records(file, &index, error);
    for (size_t i = 0; i < sizeof pulser_modules / sizeof *pulser_modules; i++) {
        struct module_walk *walk = module_index_find(&index, pulser_modules[i]);
        if (walk)
            walk->is_listed = true;
    }
    module_index_close(&index);
    return status;
}

int read_par_asic_offsets(struct calibration *calibration, const struct cabling *cabling,
                          struct parameter_file *file, struct error *error)
{
    size_t asic = 0, asic_count = FEB_ASICS * cabling->feb_count;
    for (struct token rest = start_reading(file), word; token_next_word(&rest, &word); asic++) {
        double *offsets = calibration->febs[asic / FEB_ASICS].asic_offsets;
        int status = asic < asic_count
                         ? file_real(file, word, TIME_CORRECTION, &offsets[asic % FEB_ASICS], error)
                         : file_error(file, word.line, error,
                                      "more numbers than the readout's %zu ASICs", asic_count);
        if (status < 0)
            return error_remedy(error,
                                "--asic-offsets takes one number per ASIC, %d per FEB, and "
                                "no comments",
                                FEB_ASICS);
    }
    if (asic > 0 && asic < asic_count)
        file_warn(file, file->line_count, "the file ends after %zu of %zu ASICs; the others get 0",
                  asic, asic_count);
    return 0;
}
