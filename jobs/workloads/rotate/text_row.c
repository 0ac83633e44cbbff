#include "jobs/workloads/rotate/text_row.h"

#include "common/compute/number_text.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>

static const char *skip_blanks(const char *next, const char *end)
{
    while (next < end && (*next == ' ' || *next == '\t'))
        next++;
    return next;
}

/* The fast way, for a line with nothing but finite numbers and the file's own separator. */
static bool read_plain(const struct text_layout *layout, struct span line, double *values,
                       size_t stride)
{
    const char *next = skip_blanks(line.start, line.end);
    for (size_t left = layout->field_count;; values += stride) {
        const char *end = number_read(next, line.end, values);
        if (!end || !isfinite(*values))
            return false;
        next = skip_blanks(end, line.end);
        if (--left == 0 || next == line.end)
            return left == 0 && next == line.end;
        if (layout->separator == ' ' ? next == end : *next++ != layout->separator)
            return false;
        next = skip_blanks(next, line.end);
    }
}

/* Lines may differ in their separator. But where commas do not separate in the first row, "0,5"
 * is one number. */
static void split(const struct text_layout *layout, struct span line, struct table_row *row)
{
    table_row_take(row, line, ANY_SEPARATOR);
    bool is_doubtful = row->separator == ',' && !strchr(row->text, '.');
    if (row->separator != layout->separator && (is_doubtful || row->count != layout->field_count))
        table_row_split(row, layout->separator);
    table_row_fill_up(row, layout->field_count);
}

static char mark_in(struct span field)
{
    return (char)(span_holds(field, '.') ? '.' : span_holds(field, ',') ? ',' : 0);
}

char text_row_decimal_mark(const struct text_layout *layout, struct span line)
{
    bool commas_only_separate = layout->separator == ',' && !span_holds(line, '"');
    if (!span_holds(line, '.') && (commas_only_separate || !span_holds(line, ',')))
        return 0;
    struct table_row row;
    split(layout, line, &row);
    for (size_t i = 0; row.count == layout->field_count && i < layout->form->count; i++)
        if (mark_in(row.cells[layout->field_of[i]]))
            return mark_in(row.cells[layout->field_of[i]]);
    return 0;
}

static int refuse_field(const char *name, struct span field, const char *fault, struct error *error)
{
    return error_set(error, ERROR_DAMAGED, "%s is '%s', which %s", name, cell_show(field).text,
                     fault);
}

/* Whether the mark in a number such as 12,345 may separate thousands. */
static bool may_be_grouped(struct span field, char mark)
{
    const char *first = field.start + (*field.start == '-' || *field.start == '+');
    const char *at = memchr(first, mark, (size_t)(field.end - first));
    return *first != '0' && at > first && at - first <= 3 && field.end - at == 4;
}

/* Only between semicolons can the file's other mark not be a separator of fields. */
static bool has_clear_mark(const struct text_layout *layout, struct span field)
{
    char mark = mark_in(field);
    return !mark || mark == layout->decimal_mark ||
           (layout->separator == ';' && !may_be_grouped(field, mark));
}

static int read_field(const struct text_layout *layout, const char *name, struct span field,
                      double *number, struct error *error)
{
    if (field.start == field.end)
        return error_set(error, ERROR_DAMAGED, "%s is missing", name);
    bool is_number = cell_read_number(field, number);
    if (is_number && isfinite(*number) && has_clear_mark(layout, field))
        return 0;
    if (is_number && !isfinite(*number))
        return refuse_field(name, field, "is not finite", error);
    refuse_field(name, field,
                 !is_number              ? "is no number"
                 : mark_in(field) == ',' ? "has a comma among numbers with decimal points"
                                         : "has a point among numbers with decimal commas",
                 error);
    if (is_number || span_holds(field, ','))
        return error_remedy(error, "use one decimal mark in a file, one kind of separator in a "
                                   "line, and no separators of thousands");
    return -1;
}

static int read_carefully(const struct text_layout *layout, struct span line, double *values,
                          size_t stride, struct error *error)
{
    struct table_row row;
    split(layout, line, &row);
    if (row.count != layout->field_count) {
        error_set(error, ERROR_DAMAGED, "%zu field%s, but line %" PRIu64 " has %zu", row.count,
                  text_plural(row.count), layout->model_line, layout->field_count);
        if (row.count > layout->field_count && row.separator == ',')
            return error_remedy(
                error, "decimal commas need semicolons, tabs or spaces between the numbers");
        return error_remedy(error, "give each row the same fields; # starts a comment");
    }
    for (size_t i = 0; i < layout->form->count; i++)
        if (read_field(layout, layout->form->names[i], row.cells[layout->field_of[i]],
                       values + i * stride, error) < 0)
            return -1;
    return 0;
}

int text_row_read(const struct text_layout *layout, struct span line, double *values, size_t stride,
                  struct error *error)
{
    if (layout->is_in_order && layout->decimal_mark != ',' &&
        read_plain(layout, line, values, stride))
        return 0;
    return read_carefully(layout, line, values, stride, error);
}
