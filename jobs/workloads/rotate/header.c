/* A position may have any words beside its name, since every vector turns alike. An angle may have
 * only those that are known to leave it an angle in radians. */
#include "jobs/workloads/rotate/header.h"

#include "jobs/workloads/rotate/form.h"

#include <ctype.h>
#include <strings.h>

static const struct form *const all_forms[] = {&form_angles_and_position, &form_matrix, NULL};
static const char *const other_names[][2] = {
    {"azimuth", "phi"}, {"azimuthal", "phi"}, {"azi", "phi"},      {"az", "phi"},
    {"\u03c6", "phi"},  {"\u03d5", "phi"},    {"zenith", "theta"}, {"zen", "theta"},
    {"polar", "theta"}, {"\u03b8", "theta"},  {"\u03d1", "theta"},
};
static const char *const functions[] = {"cos", "sin", "tan", NULL};
static const char *const radian_words[] = {"rad", "radian", "radians", NULL};
static const char *const harmless_words[] = {
    "angle", "in", "of",   "track", "trk",  "dir", "direction", "particle", "muon",
    "mu",    "mc", "true", "truth", "reco", "rec", "fit",       "lab",      NULL};
static const char *const length_units[] = {"km", "m", "cm", "mm", "um", "\u00b5m", "\u03bcm", NULL};
static const char *const other_angle_units[][2] = {
    {"deg", "degrees"},       {"degree", "degrees"},         {"degrees", "degrees"},
    {"\u00b0", "degrees"},    {"grad", "degrees"},           {"gon", "gon"},
    {"mrad", "mrad"},         {"milliradian", "mrad"},       {"milliradians", "mrad"},
    {"urad", "microradians"}, {"\u00b5rad", "microradians"}, {"\u03bcrad", "microradians"},
    {"arcmin", "arcminutes"}, {"arcsec", "arcseconds"},
};

static bool is_letter(char letter)
{
    return isalnum((unsigned char)letter) || !isascii((unsigned char)letter);
}

/* Takes the next run of letters and digits from `text`. */
static bool take_word(struct span *text, struct span *word)
{
    while (text->start < text->end && !is_letter(*text->start))
        text->start++;
    word->start = text->start;
    while (text->start < text->end && is_letter(*text->start))
        text->start++;
    word->end = text->start;
    return word->end > word->start;
}

static const char *column_of(struct span word)
{
    for (const struct form *const *form = all_forms; *form; form++)
        for (size_t i = 0; i < (*form)->count; i++)
            if (span_is(word, (*form)->names[i]))
                return (*form)->names[i];
    for (size_t i = 0; i < sizeof other_names / sizeof *other_names; i++)
        if (span_is(word, other_names[i][0]))
            return other_names[i][1];
    return NULL;
}

/* The column in a word such as "cosTheta", or NULL. */
static const char *column_behind_function(struct span word)
{
    for (const char *const *function = functions; *function; function++)
        if (span_size(word) > strlen(*function) &&
            strncasecmp(word.start, *function, strlen(*function)) == 0)
            return column_of((struct span){word.start + strlen(*function), word.end});
    return NULL;
}

static struct heading read_heading(struct span cell)
{
    struct heading heading = {.shown = cell_show(cell)};
    bool has_other_words = cell.start < cell.end && *cell.start == '-';
    for (struct span word; take_word(&cell, &word);) {
        const char *column = column_of(word);
        if (!heading.column)
            heading.column = column ? column : column_behind_function(word);
        for (const char *const *unit = length_units; *unit; unit++)
            heading.length_unit = span_is(word, *unit) ? *unit : heading.length_unit;
        has_other_words |=
            column ? strcmp(column, heading.column) != 0
                   : !span_is_any(word, radian_words) && !span_is_any(word, harmless_words);
    }
    heading.is_doubtful =
        has_other_words && heading.column && form_has(&form_angles, heading.column);
    return heading;
}

/* Turns "phi (in rad)" into "phi_(in_rad)". */
static void join_brackets(char *text)
{
    int depth = 0;
    for (char *at = text; *at; at++) {
        bool opens = *at == '(' || *at == '[';
        char *blank = at;
        while (opens && blank > text && blank[-1] == ' ')
            blank--;
        if (blank > text && is_letter(blank[-1]))
            memset(blank, '_', (size_t)(at - blank));
        depth += opens - (depth > 0 && (*at == ')' || *at == ']'));
        if (depth > 0 && strchr(" ,;", *at))
            *at = '_';
    }
}

static void read_headings(struct header *header, const struct table_row *row)
{
    header->count = row->count < MOST_CELLS ? row->count : 0;
    header->named_count = 0;
    for (size_t i = 0; i < header->count; i++) {
        header->headings[i] = read_heading(row->cells[i]);
        header->named_count += header->headings[i].column != NULL;
    }
}

void header_read(struct header *header, struct table_row *row, uint64_t line, bool is_comment)
{
    header->line = line;
    header->is_comment = is_comment;
    join_brackets(row->text);
    table_row_split(row, row->separator);
    read_headings(header, row);
    /* Between tabs a heading may have several words. */
    if (header->named_count < header->count && row->separator == ' ' && strchr(row->text, '\t')) {
        table_row_split(row, '\t');
        read_headings(header, row);
    }
}

bool text_names_column(struct span text)
{
    return read_heading(text).column != NULL;
}

const char *text_other_angle_unit(struct span text)
{
    for (struct span word; take_word(&text, &word);)
        for (size_t i = 0; i < sizeof other_angle_units / sizeof *other_angle_units; i++)
            if (span_is(word, other_angle_units[i][0]))
                return other_angle_units[i][1];
    return NULL;
}

bool text_speaks_of_radians(struct span text)
{
    for (struct span word; take_word(&text, &word);)
        if (span_is_any(word, radian_words))
            return true;
    return false;
}

bool row_belongs_to_header(const struct table_row *row)
{
    if (!row->text[strspn(row->text, "-=+| \t")])
        return strstr(row->text, "--") || strstr(row->text, "==");
    bool has_unit = false;
    for (size_t i = 0; i < row->count && i < MOST_CELLS; i++) {
        struct span cell = row->cells[i];
        if (cell_looks_numeric(cell) && !span_is(cell, "-"))
            return false;
        has_unit |= text_speaks_of_radians(cell) || text_other_angle_unit(cell) ||
                    read_heading(cell).length_unit;
    }
    return has_unit;
}
