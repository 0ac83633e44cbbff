#include "unpacker/parameters/par_file.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct par_container *container;
    struct parameter_file *file;
    const struct par_spec *specs;
    struct token rest;
    unsigned end_line; /* of the # that ends the container; 0 if the file ends first */
};

static struct token without_comment(struct token line)
{
    size_t length = 0;
    while (length < line.length && line.start[length] != '#' &&
           strncmp(line.start + length, "//", 2) != 0)
        length++;
    struct token rest = {line.start, length, line.line}, trimmed;
    token_next_line(&rest, &trimmed);
    return trimmed;
}

/* Cuts all up to the next line "[Cbm...]" off `rest`. */
static bool next_container(struct token *rest, struct token *name)
{
    for (struct token line; token_next_line(rest, &line);) {
        line = without_comment(line);
        if (line.length > 4 && strncmp(line.start, "[Cbm", 4) == 0 &&
            line.start[line.length - 1] == ']') {
            *name = (struct token){line.start + 1, line.length - 2, line.line};
            return true;
        }
    }
    return false;
}

bool par_is_par_file(const struct parameter_file *file)
{
    struct token rest = file_whole_text(file), name;
    return next_container(&rest, &name);
}

static int find_container(struct reader *reader, const char *wanted, struct error *error)
{
    struct token name = {0};
    while (next_container(&reader->rest, &name))
        if (token_is(name, wanted))
            return 0;
    if (!name.start)
        return file_error_of_kind(reader->file, 1, error, ERROR_FOREIGN,
                                  "the file lacks the line [%s]", wanted);
    file_error_of_kind(reader->file, name.line, error, ERROR_FOREIGN,
                       "the file holds the container %s, not %s", token_quote(name).text, wanted);
    return error_remedy(error, "it belongs to another detector, or to an older readout that is "
                               "not supported");
}

/* Returns false at the end of the container. A line in it has a line before it. */
static bool next_line(struct reader *reader, struct token *line)
{
    while (token_next_line(&reader->rest, line)) {
        if (line->start[0] == '#' && line->start[-1] == '\n') {
            reader->end_line = line->line;
            return false;
        }
        if (line->start[0] != '/' && (*line = without_comment(*line)).length > 0)
            return true;
    }
    return false;
}

/* Splits "Name: rest". */
static bool cut_name(struct token *line, struct token *name)
{
    const char *colon = memchr(line->start, ':', line->length);
    if (!colon)
        return false;
    struct token head = {line->start, (size_t)(colon - line->start), line->line};
    *line = (struct token){colon + 1, line->length - head.length - 1, line->line};
    token_next_line(&head, name);
    return true;
}

static bool cut_backslash(struct token *line)
{
    bool has_one = line->start[line->length - 1] == '\\';
    line->length -= has_one;
    return has_one;
}

static int read_number(const struct parameter_file *file, const struct par_spec *spec,
                       struct token word, double *number, struct error *error)
{
    static const struct quantity any_int = {"a whole number", INT32_MIN, INT32_MAX};
    if (spec->type == PAR_DOUBLE)
        return file_real(file, word, spec->quantity ? *spec->quantity : any_real, number, error);
    int64_t whole;
    if (file_integer(file, word, 0, spec->quantity ? *spec->quantity : any_int, &whole, error) < 0)
        return -1;
    *number = (double)whole;
    return 0;
}

static int add_values(const struct reader *reader, size_t index, struct token text,
                      struct error *error)
{
    struct par_entry *entry = &reader->container->entries[index];
    for (struct token word; token_next_word(&text, &word); entry->count++) {
        if (entry->count == MAX_PAR_VALUES)
            return file_error_of_kind(reader->file, word.line, error, ERROR_TOO_LARGE,
                                      "%s has more than %s values", entry->name,
                                      text_count(MAX_PAR_VALUES).text);
        bool is_full = (entry->count & (entry->count - 1)) == 0; /* at each power of two */
        if (is_full) {
            struct par_value *values =
                reallocarray(entry->values, entry->count ? 2 * entry->count : 1, sizeof *values);
            if (!values)
                return error_no_memory(error);
            entry->values = values;
        }
        struct par_value *value = &entry->values[entry->count];
        value->line = word.line;
        if (read_number(reader->file, &reader->specs[index], word, &value->number, error) < 0)
            return -1;
    }
    return 0;
}

static int start_entry(const struct reader *reader, size_t index, struct token type,
                       struct error *error)
{
    struct par_entry *entry = &reader->container->entries[index];
    const char *needed = reader->specs[index].type == PAR_DOUBLE ? "Double_t" : "Int_t";
    if (entry->line)
        return file_error(reader->file, type.line, error, "%s is given twice, first in line %u",
                          entry->name, entry->line);
    if (!token_is(type, needed))
        return file_error(reader->file, type.line, error, "%s must have the type %s, not %s",
                          entry->name, needed, token_quote(type).text);
    entry->line = type.line;
    return 0;
}

static int read_entry(struct reader *reader, struct token text, struct error *error)
{
    bool goes_on = cut_backslash(&text);
    struct token name, type;
    if (!cut_name(&text, &name)) {
        file_error(reader->file, text.line, error, "expected 'Name: Type values', not %s",
                   token_quote(text).text);
        return error_remedy(error, "each line of an array but the last must end in ' \\'");
    }
    token_next_word(&text, &type);
    size_t index = 0;
    while (reader->specs[index].name && !token_is(name, reader->specs[index].name))
        index++;
    if (!reader->specs[index].name)
        file_warn(reader->file, name.line, "the unknown entry %s is ignored",
                  token_quote(name).text);
    bool is_read = reader->specs[index].name && reader->specs[index].type != PAR_IGNORED;
    if (is_read && start_entry(reader, index, type, error) < 0)
        return -1;
    for (;; goes_on = cut_backslash(&text)) {
        if (is_read && add_values(reader, index, text, error) < 0)
            return -1;
        if (!goes_on)
            return 0;
        if (next_line(reader, &text))
            continue;
        if (reader->end_line)
            return file_error(reader->file, reader->end_line, error,
                              "this # ends the container within the values of %s",
                              token_quote(name).text);
        return file_error(reader->file, reader->file->line_count, error,
                          "cut off in the values of %s", token_quote(name).text);
    }
}

static bool follows_the_end(const struct reader *reader, const char *wanted)
{
    struct token rest = reader->rest, line, name;
    while (token_next_line(&rest, &line) && line.start[0] != '[')
        if (cut_name(&line, &name) && token_is(name, wanted))
            return true;
    return false;
}

static int refuse_missing(const struct reader *reader, const char *name, struct error *error)
{
    const struct parameter_file *file = reader->file;
    if (!reader->end_line) {
        file_error(file, file->line_count, error, "the container ends here, without %s", name);
        return error_remedy(error, "it has no closing line of #, so the file may be cut off");
    }
    file_error(file, reader->end_line, error, "the container ends here, without %s", name);
    if (follows_the_end(reader, name))
        return error_remedy(error, "a line that starts with # ends it; start a comment with //");
    return error_remedy(error,
                        "the file may be older than this entry, which today's CbmRoot needs too; "
                        "add %s as a newer file has it",
                        name);
}

int par_read(struct par_container *container, struct parameter_file *file, const char *name,
             const struct par_spec *specs, struct error *error)
{
    size_t count = 0;
    while (specs[count].name)
        count++;
    *container = (struct par_container){.file = file};
    if (!(container->entries = calloc(count + 1, sizeof *container->entries)))
        return error_no_memory(error);
    container->entry_count = count;
    for (size_t i = 0; i < count; i++)
        container->entries[i].name = specs[i].name;

    struct reader reader = {container, file, specs, file_whole_text(file), 0};
    if (find_container(&reader, name, error) < 0)
        return -1;
    for (struct token line; next_line(&reader, &line);)
        if (read_entry(&reader, line, error) < 0)
            return -1;
    for (size_t i = 0; i < count; i++)
        if (!container->entries[i].line && specs[i].type != PAR_IGNORED)
            return refuse_missing(&reader, specs[i].name, error);
    return 0;
}

void par_free(struct par_container *container)
{
    for (size_t i = 0; i < container->entry_count; i++)
        free(container->entries[i].values);
    free(container->entries);
    *container = (struct par_container){0};
}

int par_expect_count(const struct par_container *container, size_t entry, size_t needed,
                     const char *source, struct error *error)
{
    const struct par_entry *found = &container->entries[entry];
    if (found->count == needed)
        return 0;
    return file_error(container->file, found->line, error, "%s has %zu value%s, but %s needs %zu",
                      found->name, found->count, text_plural(found->count), source ? source : "it",
                      needed);
}
