#include "jobs/workloads/rotate/text_layout.h"

#include "common/text.h"
#include "jobs/workloads/rotate/header.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_TITLE_LINES = 1000
};

/* What the lines above the rows have told. */
struct preamble {
    struct header header;
    struct header listing; /* the last names in a row, as in "columns: theta phi" */
    struct header last;    /* the last line that is no comment */
    uint64_t title_count, first_title;
    const char *angle_unit; /* other than radians */
    uint64_t angle_unit_line;
};

static void note_listing(struct header *listing, const struct header *line)
{
    for (size_t first = 0, end = 0; first < line->count; first = ++end) {
        while (end < line->count && line->headings[end].column)
            end++;
        if (end - first < 2)
            continue;
        listing->line = line->line;
        listing->count = listing->named_count = end - first;
        memcpy(listing->headings, line->headings + first, listing->count * sizeof *line->headings);
    }
}

static void note_angle_unit(struct preamble *preamble, const struct table_row *row, uint64_t line)
{
    struct span text = {row->text, strchr(row->text, '\0')};
    const char *unit = text_other_angle_unit(text);
    /* Neither "cone of 42 deg" nor "converted from degrees to radians" is about the rows. */
    bool is_other_subject = strpbrk(row->text, "0123456789") && !text_names_column(text);
    if (unit && !is_other_subject && !text_speaks_of_radians(text)) {
        preamble->angle_unit = unit;
        preamble->angle_unit_line = line;
    }
}

/* The units count as part of the headings above them. */
static void note_units(struct header *header, const struct table_row *row,
                       const struct header *units)
{
    for (size_t i = 0; units->count == header->count && i < header->count; i++) {
        struct heading *heading = &header->headings[i];
        if (units->headings[i].length_unit)
            heading->length_unit = units->headings[i].length_unit;
        if (heading->column && text_other_angle_unit(row->cells[i]))
            heading->is_doubtful = form_has(&form_angles, heading->column);
    }
}

static void note_line(struct preamble *preamble, struct table_row *row, uint64_t line,
                      bool is_comment)
{
    note_angle_unit(preamble, row, line);
    bool is_addition = row_belongs_to_header(row);
    struct header header;
    header_read(&header, row, line, is_comment);
    if (is_addition && header.named_count == 0) {
        note_units(&preamble->header, row, &header);
        return;
    }
    note_listing(&preamble->listing, &header);
    if (!is_comment)
        preamble->last = header;
    /* A comment counts only if it is nothing but names, and never beats a real header. */
    bool is_better = !is_comment || (header.named_count == header.count &&
                                     (!preamble->header.line || preamble->header.is_comment));
    if (header.named_count > 0 && is_better)
        preamble->header = header;
}

/* Below a header, a line is a row even if it has no number. */
static bool follows_header(const struct table_row *row, const struct header *header)
{
    return header->named_count > 1 && !header->is_comment &&
           (header->named_count == header->count || row->count == header->count);
}

/* Tells a row, even a damaged one, from a title such as "Track 7" or "Event 3 of 100". */
static bool is_row(const struct table_row *row, const struct form_choice *choice,
                   const struct header *header)
{
    size_t numbers = 0, filled = 0;
    for (size_t i = 0; i < row->count && i < MOST_CELLS; i++) {
        numbers += cell_looks_numeric(row->cells[i]);
        filled += row->cells[i].end > row->cells[i].start;
    }
    if (row_belongs_to_header(row))
        return false;
    if (follows_header(row, header))
        return numbers > 0 || !text_names_column((struct span){row->text, strchr(row->text, '\0')});
    if (numbers == 0)
        return false;
    bool fits = form_of_width(choice, row->count), leads = cell_looks_numeric(row->cells[0]);
    if (2 * numbers > filled)
        return fits || leads || numbers == filled || strchr(row->text, '.');
    return fits && (leads ? 2 * numbers >= filled || span_holds(row->cells[0], '.')
                          : 2 * numbers == filled && strchr(row->text, '.'));
}

static void take_in_order(struct text_layout *layout, const struct form *form)
{
    layout->form = form;
    for (size_t i = 0; i < form->count; i++)
        layout->field_of[i] = i;
}

/* A position may have another name, such as px. An angle may not, since eta is no theta. */
static bool agrees_in_order(const struct header *header, const struct form *form)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->headings[i].column ? strcmp(header->headings[i].column, form->names[i]) != 0
                                       : form_has(&form_angles, form->names[i]))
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
               !(header->headings[field].column &&
                 strcmp(header->headings[field].column, form->names[column]) == 0))
            field++;
        layout->field_of[column] = field;
        found += field < header->count;
    }
    layout->form = found == form->count && found == header->named_count ? form : NULL;
    return layout->form;
}

static int check_meaning(const struct header *header, struct error *error)
{
    const struct heading *with_unit = NULL;
    for (const struct heading *at = header->headings; at < header->headings + header->count; at++) {
        if (at->is_doubtful) {
            error_set(error, ERROR_DAMAGED,
                      "line %" PRIu64 ": the column '%s' may not be %s in radians", header->line,
                      at->shown.text, at->column);
            return error_remedy(error, "convert it if need be, and call it %s", at->column);
        }
        if (!at->column || !at->length_unit)
            continue;
        if (with_unit && strcmp(with_unit->length_unit, at->length_unit) != 0) {
            error_set(error, ERROR_DAMAGED, "line %" PRIu64 ": %s is in %s, but %s is in %s",
                      header->line, with_unit->column, with_unit->length_unit, at->column,
                      at->length_unit);
            return error_remedy(error, "a rotation mixes them, so convert them to one unit");
        }
        with_unit = at;
    }
    return 0;
}

static void warn_of_left_out(const struct header *header, char warning[LONGEST_WARNING])
{
    size_t first = 0, others = header->count - header->named_count - 1;
    while (header->headings[first].column)
        first++;
    int used = snprintf(warning, LONGEST_WARNING, "the output leaves out column %zu ('%s')",
                        first + 1, header->headings[first].shown.text);
    if (others > 0)
        snprintf(warning + used, LONGEST_WARNING - (size_t)used, " and %zu more", others);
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

static int take_first_row(struct text_layout *layout, const struct table_row *row,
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
    if (row->separator == ',' && row->count > 1 && !strchr(row->text, '.'))
        return error_remedy(error,
                            "decimal commas need semicolons, tabs or spaces between the "
                            "numbers; %s",
                            choice->remedy);
    return error_remedy(error, "if this line is a title, start it with #; %s", choice->remedy);
}

/* Without a header the fields count in the usual order, unless a line has listed another. */
static int check_listing(const struct form *form, const struct header *listing, struct error *error)
{
    struct text_layout listed;
    if (!take_by_names(&listed, listing, form))
        return 0;
    if (agrees_in_order(listing, form))
        return check_meaning(listing, error);
    error_set(error, ERROR_DAMAGED,
              "line %" PRIu64
              ": lists the columns in an unusual order, but is no header of the rows",
              listing->line);
    return error_remedy(error, "leave one name for each field in that line, or remove it");
}

static int decide_by_header(struct text_layout *layout, const struct header *header,
                            const struct form_choice *choice, char *warning, struct error *error)
{
    if (take_header(layout, header, choice, error) < 0 || check_meaning(header, error) < 0)
        return -1;
    if (layout->field_count > layout->form->count)
        warn_of_left_out(header, warning);
    return 0;
}

static int decide_by_row(struct text_layout *layout, const struct preamble *preamble,
                         const struct table_row *row, const struct form_choice *choice,
                         char *warning, struct error *error)
{
    if (take_first_row(layout, row, choice, error) < 0 ||
        check_listing(layout->form, &preamble->listing, error) < 0)
        return -1;
    if (preamble->last.count == row->count)
        snprintf(warning, LONGEST_WARNING,
                 "line %" PRIu64 " names no known column, so the fields count as %s",
                 preamble->last.line, choice->description);
    return 0;
}

/* `row` is NULL if the file has none. */
static int decide(struct text_layout *layout, const struct preamble *preamble,
                  const struct table_row *row, const struct form_choice *choice, char *warning,
                  struct error *error)
{
    const struct header *header = &preamble->header;
    bool is_only_names = header->line && !header->is_comment && header->named_count > 1 &&
                         header->named_count == header->count;
    bool has_header = is_only_names || (row && header->line && header->count == row->count);
    if (!has_header && !row)
        return preamble->title_count == 0
                   ? 0
                   : error_set(error, ERROR_FOREIGN,
                               "line %" PRIu64 ": text, and no row of %s follows",
                               preamble->first_title, choice->description);
    if (preamble->angle_unit && choice == &tracks_choice) {
        error_set(error, ERROR_DAMAGED,
                  "line %" PRIu64 ": speaks of %s, but angles must be in radians",
                  preamble->angle_unit_line, preamble->angle_unit);
        return error_remedy(error, "convert them, or remove that line if they are radians");
    }
    if ((has_header ? decide_by_header(layout, header, choice, warning, error)
                    : decide_by_row(layout, preamble, row, choice, warning, error)) < 0)
        return -1;
    layout->is_in_order = layout->field_count == layout->form->count;
    for (size_t i = 0; i < layout->form->count; i++)
        layout->is_in_order &= layout->field_of[i] == i;
    return 0;
}

int text_layout_find(struct text_layout *layout, struct line_reader *reader,
                     const struct form_choice *choice, struct span *first_row,
                     char warning[LONGEST_WARNING], struct error *error)
{
    struct preamble preamble = {0};
    struct table_row row;
    int found = 0;
    while (preamble.title_count <= MOST_TITLE_LINES &&
           (found = line_reader_next(reader, first_row, error)) > 0) {
        bool is_comment = !line_has_content(*first_row);
        table_row_take(&row, is_comment ? line_comment(*first_row) : *first_row, ANY_SEPARATOR);
        if (!is_comment && is_row(&row, choice, &preamble.header))
            break;
        if (!is_comment && preamble.title_count++ == 0)
            preamble.first_title = reader->line;
        note_line(&preamble, &row, reader->line, is_comment);
        found = 0;
    }
    if (found < 0 && error->kind == ERROR_FOREIGN)
        error_write_remedy(error, "save a text as UTF-8; the name of an HDF5 file must end in .h5");
    if (found < 0)
        return error_prefix(error, "%s: line %" PRIu64, reader->name, reader->line);
    *layout = (struct text_layout){.model_line = reader->line};
    if (found)
        layout->separator = row.separator;
    if (found && preamble.header.named_count > 1)
        table_row_fill_up(&row, preamble.header.count);
    if (preamble.title_count > MOST_TITLE_LINES)
        preamble.header.line = 0;
    if (decide(layout, &preamble, found ? &row : NULL, choice, warning, error) < 0)
        return error_prefix(error, "%s", reader->name);
    return found;
}
