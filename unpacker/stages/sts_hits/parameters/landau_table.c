/* CbmRoot's LandauWidthTable.txt: pairs of a charge and a width. Only the first two charges count,
 * for the step between all entries. */
#include "unpacker/stages/sts_hits/parameters/parameters.h"

#include <math.h>
#include <stdlib.h>

static size_t count_words(struct token rest)
{
    size_t count = 0;
    for (struct token word; token_next_word(&rest, &word);)
        count++;
    return count;
}

static int read_pairs(struct landau_table *table, const struct parameter_file *file,
                      struct error *error)
{
    struct token rest = file_whole_text(file), word;
    float first_charge = 0, charge = 0;
    for (; token_next_word(&rest, &word); table->count++) {
        unsigned line = word.line;
        if (file_float(file, word, any_real, &charge, error) < 0)
            return -1;
        if (!token_next_word(&rest, &word))
            return file_error(file, line, error, "the last charge has no width");
        if (file_float(file, word, any_real, &table->widths[table->count], error) < 0)
            return -1;
        if (table->count == 0)
            first_charge = charge;
        if (table->count != 1)
            continue;
        table->step = charge - first_charge;
        if (table->step <= 0 || !isfinite(table->step))
            return file_error(file, line, error, "the second charge must be above the first");
    }
    if (table->count < 2)
        return error_set(error, ERROR_DAMAGED, "%s: a Landau table needs at least two entries",
                         file->path);
    return 0;
}

int read_landau_table(struct landau_table *table, const struct parameter_file *file,
                      struct error *error)
{
    *table = (struct landau_table){
        .widths = calloc(count_words(file_whole_text(file)) / 2 + 1, sizeof *table->widths)};
    if (!table->widths)
        return error_no_memory(error);
    if (read_pairs(table, file, error) == 0)
        return 0;
    return error_remedy(error, "--landau-table takes pairs of a charge and a width, between blanks "
                               "and without comments");
}
