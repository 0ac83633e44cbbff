#include "jobs/workloads/rotate/text_layout.h"

#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

enum {
    MOST_TITLE_LINES = 1000
};

static const struct form *const all_forms[] = {&form_angles_and_position, &form_matrix, NULL};
static const char *const other_names[][2] = {
    {"azimuth", "phi"},  {"\xcf\x86", "phi"},   {"\xcf\x95", "phi"},
    {"zenith", "theta"}, {"\xce\xb8", "theta"}, {"\xcf\x91", "theta"},
};
static const char *const degree_words[] = {"deg", "degree", "degrees", "\xc2\xb0", NULL};
static const char *const radian_words[] = {"rad", "radian", "radians", NULL};

/* A line above the rows that names columns. */
struct header {
    uint64_t line; /* 0 without one */
    bool is_comment;
    size_t count, named_count;
    const char *names[MOST_FIELDS]; /* NULL for a field that names no column */
};

/* What the lines above the rows have told. */
struct preamble {
    struct header header;
    struct header listing; /* the last names in a row, as in "columns: theta phi" */
    uint64_t title_count, first_title, degrees_line;
};

/* Takes the next run of letters and digits from `text`. */
static bool take_word(struct span *text, struct span *word)
{
    *word = (struct span){text->start, text->start};
    for (; text->start < text->end; text->start++) {
        if (isalnum((unsigned char)*text->start) || !isascii((unsigned char)*text->start))
            word->end = text->start + 1;
        else if (word->end > word->start)
            break;
        else
            word->start = word->end = text->start + 1;
    }
    return word->end > word->start;
}

static bool word_is(struct span word, const char *name)
{
    size_t length = strlen(name);
    return (size_t)(word.end - word.start) == length && strncasecmp(word.start, name, length) == 0;
}

static bool has_word(struct span text, const char *const *names)
{
    for (struct span word; take_word(&text, &word);)
        for (const char *const *name = names; *name; name++)
            if (word_is(word, *name))
                return true;
    return false;
}

/* The column that a field such as "Theta", "pmt_x" or "phi/rad" names, or NULL. */
static const char *column_named_in(struct span field)
{
    for (struct span word; take_word(&field, &word);) {
        for (const struct form *const *form = all_forms; *form; form++)
            for (size_t i = 0; i < (*form)->count; i++)
                if (word_is(word, (*form)->names[i]))
                    return (*form)->names[i];
        for (size_t i = 0; i < sizeof other_names / sizeof *other_names; i++)
            if (word_is(word, other_names[i][0]))
                return other_names[i][1];
    }
    return NULL;
}

/* So that "phi (rad)" is one field. */
static void blank_out_brackets(char *line)
{
    for (int depth = 0; *line; line++) {
        depth += *line == '(' || *line == '[';
        bool closes = depth > 0 && (*line == ')' || *line == ']');
        if (depth > 0)
            *line = ' ';
        depth -= closes;
    }
}

static void note_listing(struct header *listing, const struct header *line)
{
    for (size_t first = 0, end = 0; first < line->count; first = ++end) {
        while (end < line->count && line->names[end])
            end++;
        if (end - first < 2)
            continue;
        *listing = (struct header){line->line, .count = end - first, .named_count = end - first};
        memcpy(listing->names, line->names + first, listing->count * sizeof *listing->names);
    }
}

static void note_line(struct preamble *preamble, struct fields *fields, uint64_t line,
                      bool is_comment)
{
    struct span text = {fields->line, strchr(fields->line, '\0')};
    if (has_word(text, degree_words) && !has_word(text, radian_words) &&
        (column_named_in(text) || !strpbrk(fields->line, "0123456789")))
        preamble->degrees_line = line;
    bool has_tabs = fields->separator == ' ' && strchr(fields->line, '\t');
    blank_out_brackets(fields->line);
    fields_split(fields, fields->separator);
    struct header header = {.line = line, .is_comment = is_comment};
    for (int attempt = 0; attempt <= has_tabs; attempt++) {
        header.count = fields->count < MOST_FIELDS ? fields->count : 0;
        header.named_count = 0;
        for (size_t i = 0; i < header.count; i++)
            header.named_count += (header.names[i] = column_named_in(fields->at[i])) != NULL;
        note_listing(&preamble->listing, &header);
        if (header.named_count == header.count)
            break;
        /* Between tabs a name may have several words. */
        fields_split(fields, '\t');
    }
    /* A comment counts only if it is nothing but names, and never beats a real header. */
    bool is_better = is_comment ? header.named_count == header.count &&
                                      (!preamble->header.line || preamble->header.is_comment)
                                : true;
    if (header.named_count > 0 && is_better)
        preamble->header = header;
}

/* Tells a row, even a damaged one, from a title such as "Track 7" or "Event 3 of 100". */
static bool is_row(const struct fields *fields, const struct form_choice *choice,
                   const struct header *header)
{
    size_t numbers = 0, filled = 0;
    for (size_t i = 0; i < fields->count && i < MOST_FIELDS; i++) {
        numbers += field_looks_numeric(fields->at[i]);
        filled += fields->at[i].end > fields->at[i].start;
    }
    if (numbers == 0)
        return false;
    if (header->named_count > 1 && !header->is_comment &&
        (header->named_count == header->count || fields->count == header->count))
        return true;
    bool fits = form_of_width(choice, fields->count), leads = field_looks_numeric(fields->at[0]);
    if (2 * numbers > filled)
        return fits || leads || numbers == filled || strchr(fields->line, '.');
    return fits && (leads ? 2 * numbers >= filled || span_holds(fields->at[0], '.')
                          : 2 * numbers == filled && strchr(fields->line, '.'));
}

static void take_in_order(struct text_layout *layout, const struct form *form)
{
    layout->form = form;
    for (size_t i = 0; i < form->count; i++)
        layout->field_of[i] = i;
}

static bool agrees_in_order(const struct header *header, const struct form *form)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->names[i] && strcmp(header->names[i], form->names[i]) != 0)
            return false;
    return true;
}

/* Whether the header names each column of the form once, and no other. */
static bool take_by_names(struct text_layout *layout, const struct header *header,
                          const struct form *form)
{
    size_t found = 0;
    for (size_t column = 0; column < form->count; column++) {
        size_t field = 0;
        while (field < header->count &&
               !(header->names[field] && strcmp(header->names[field], form->names[column]) == 0))
            field++;
        layout->field_of[column] = field;
        found += field < header->count;
    }
    layout->form = found == form->count && found == header->named_count ? form : NULL;
    return layout->form;
}

static int take_header(struct text_layout *layout, const struct header *header,
                       const struct form_choice *choice, struct error *error)
{
    layout->field_count = header->count;
    layout->model_line = header->line;
    const struct form *form = form_of_width(choice, header->count);
    if (form && agrees_in_order(header, form)) {
        take_in_order(layout, form);
        return 0;
    }
    /* Further fields are left out only where they cannot be a position under other names. */
    for (const struct form *const *named = choice->forms; *named; named++)
        if ((named == choice->forms || header->count < choice->forms[0]->count) &&
            take_by_names(layout, header, *named))
            return 0;
    error_set(error, ERROR_DAMAGED, "line %" PRIu64 ": the header does not name %s, each once",
              header->line, choice->description);
    return error_remedy(error, "correct or remove that line; %s", choice->remedy);
}

static int take_first_row(struct text_layout *layout, const struct fields *row,
                          const struct form_choice *choice, struct error *error)
{
    const struct form *form = form_of_width(choice, row->count);
    layout->field_count = row->count;
    if (form) {
        take_in_order(layout, form);
        return 0;
    }
    error_set(error, ERROR_DAMAGED, "line %" PRIu64 ": %zu field%s, but a row is %s",
              layout->model_line, row->count, text_plural(row->count), choice->description);
    if (row->separator == ',' && row->count > 1 && !strchr(row->line, '.'))
        return error_remedy(error,
                            "decimal commas need semicolons, tabs or spaces between the "
                            "numbers; %s",
                            choice->remedy);
    return error_remedy(error, "if this line is a title, start it with #; %s", choice->remedy);
}

/* Without a header the fields count in the usual order, unless a line has listed another. */
static int check_order(const struct form *form, const struct header *listing, struct error *error)
{
    struct text_layout listed;
    if (!take_by_names(&listed, listing, form) || agrees_in_order(listing, form))
        return 0;
    error_set(error, ERROR_DAMAGED,
              "line %" PRIu64
              ": lists the columns in an unusual order, but is no header of the rows",
              listing->line);
    return error_remedy(error, "leave one name for each field in that line, or remove it");
}

/* `row` is NULL if the file has none. */
static int decide(struct text_layout *layout, const struct preamble *preamble,
                  const struct fields *row, const struct form_choice *choice, struct error *error)
{
    const struct header *header = &preamble->header;
    bool is_only_names = header->line && !header->is_comment && header->named_count > 1 &&
                         header->named_count == header->count;
    int status = 0;
    if (is_only_names || (row && header->line && header->count == row->count))
        status = take_header(layout, header, choice, error);
    else if (row)
        status = take_first_row(layout, row, choice, error) < 0
                     ? -1
                     : check_order(layout->form, &preamble->listing, error);
    else if (preamble->title_count > 0)
        return error_set(error, ERROR_FOREIGN, "line %" PRIu64 ": text, and no row of %s follows",
                         preamble->first_title, choice->description);
    if (status < 0 || !layout->form)
        return status;
    if (preamble->degrees_line && choice == &tracks_choice) {
        error_set(error, ERROR_DAMAGED,
                  "line %" PRIu64 ": speaks of degrees, but angles must be "
                  "in radians",
                  preamble->degrees_line);
        return error_remedy(error, "convert them, or remove that line if they are radians");
    }
    layout->is_in_order = layout->field_count == layout->form->count;
    for (size_t i = 0; i < layout->form->count; i++)
        layout->is_in_order &= layout->field_of[i] == i;
    return 0;
}

int text_layout_find(struct text_layout *layout, struct line_reader *reader,
                     const struct form_choice *choice, struct span *first_row, struct error *error)
{
    struct preamble preamble = {0};
    struct fields fields;
    int found = 0;
    while (preamble.title_count <= MOST_TITLE_LINES &&
           (found = line_reader_next(reader, first_row, error)) > 0) {
        bool is_comment = !line_has_content(*first_row);
        fields_take(&fields, is_comment ? line_comment(*first_row) : *first_row);
        if (!is_comment && is_row(&fields, choice, &preamble.header))
            break;
        if (!is_comment && preamble.title_count++ == 0)
            preamble.first_title = reader->line;
        note_line(&preamble, &fields, reader->line, is_comment);
        found = 0;
    }
    if (found < 0)
        return -1;
    *layout = (struct text_layout){.model_line = reader->line};
    if (found)
        layout->separator = fields.separator;
    if (found && preamble.header.named_count > 1)
        fields_fill_up(&fields, preamble.header.count);
    if (preamble.title_count > MOST_TITLE_LINES)
        preamble.header.line = 0;
    if (decide(layout, &preamble, found ? &fields : NULL, choice, error) < 0)
        return error_prefix(error, "%s", reader->name);
    return found;
}
