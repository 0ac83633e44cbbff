#include "jobs/workloads/md/files/configuration.h"

#include "common/compute/table_row.h"
#include "common/text.h"
#include "jobs/workloads/md/spacing.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TITLE_LINES = 20,
    ABSENT = -1
};

/* Beyond this, wrapping into the box leaves too few digits of a position. */
static const double FARTHEST = 1e9;

/* The fields of a particle's line. */
struct columns {
    int count;
    int id, species, position, velocity, momentum, mass; /* the first of each, or ABSENT */
};

struct lines {
    struct line_reader reader;
    struct table_row row;
    uint32_t particles_left; /* the lines of this frame that are still unread */
};

static int lines_blame(const struct lines *lines, struct error *error)
{
    return error_prefix(error, "%s:%zu", lines->reader.name, (size_t)lines->reader.line);
}

/* Passes comments and empty rows. Returns 1, or 0 at the end of the file, or -1. */
static int next_row(struct lines *lines, struct error *error)
{
    struct span line;
    int found;
    while ((found = line_reader_next(&lines->reader, &line, error)) > 0 && !line_has_content(line))
        continue;
    if (found > 0)
        table_row_take(&lines->row, line, ANY_SEPARATOR);
    return found < 0 ? lines_blame(lines, error) : found;
}

/* In a line with points, a comma may group thousands. */
static bool read_number(const struct lines *lines, int index, double *number)
{
    struct span cell = lines->row.cells[index];
    return !(span_holds(cell, ',') && strchr(lines->row.text, '.')) &&
           cell_read_number(cell, number) && isfinite(*number);
}

#define refuse(lines, error, ...)                                                                  \
    (error_write(error, ERROR_DAMAGED, __VA_ARGS__), lines_blame(lines, error))

static bool has_only_numbers(const struct lines *lines)
{
    double number;
    for (int i = 0; i < (int)lines->row.count && i < MOST_CELLS; i++)
        if (!read_number(lines, i, &number))
            return false;
    return true;
}

static bool has_a_number(const struct lines *lines)
{
    double number;
    for (int i = 0; i < (int)lines->row.count && i < MOST_CELLS; i++)
        if (read_number(lines, i, &number))
            return true;
    return false;
}

static int read_triple(const struct lines *lines, int first, struct triple *triple,
                       struct error *error)
{
    for (int axis = 0; axis < AXES; axis++)
        if (!read_number(lines, first + axis, &triple->of[axis]))
            return refuse(lines, error, "'%s' is not a finite number",
                          cell_show(lines->row.cells[first + axis]).text);
    return 0;
}

static int read_count(const struct lines *lines, uint32_t *count, struct error *error)
{
    double number = 0;
    if (lines->row.count != 1 || !read_number(lines, 0, &number) || number < 1 ||
        number != floor(number))
        return refuse(lines, error, "expected the number of particles, alone in its line");
    if (number > MOST_PARTICLES) {
        error_set(error, ERROR_TOO_LARGE, "more than %s particles",
                  text_count(MOST_PARTICLES).text);
        return lines_blame(lines, error);
    }
    *count = (uint32_t)number;
    return 0;
}

static int check_box(const struct lines *lines, struct triple box, struct error *error)
{
    return shortest_side(box) >= 2 * OVERLAP_DISTANCE && longest_side(box) <= LONGEST_BOX
               ? 0
               : refuse(lines, error, "each side of the box must be from %g to %g diameters long",
                        2 * OVERLAP_DISTANCE, LONGEST_BOX);
}

static int cut_off(const struct lines *lines, const char *missing, struct error *error)
{
    error_set(error, ERROR_TRUNCATED, "the file ends before %s", missing);
    error_remedy(error, "copy the file again, or correct its number of particles");
    return lines_blame(lines, error);
}

/* As ASE writes velocities. */
static bool has_momenta(const struct columns *columns)
{
    return columns->momentum != ABSENT && columns->mass != ABSENT;
}

static int read_momentum(const struct lines *lines, const struct columns *columns,
                         struct triple *velocity, struct error *error)
{
    double mass = 0;
    if (!read_number(lines, columns->mass, &mass) || mass <= 0)
        return refuse(lines, error, "'%s' is no mass",
                      cell_show(lines->row.cells[columns->mass]).text);
    if (read_triple(lines, columns->momentum, velocity, error) < 0)
        return -1;
    for (int axis = 0; axis < AXES; axis++)
        velocity->of[axis] /= mass;
    return 0;
}

static int read_particle(const struct lines *lines, const struct columns *columns,
                         struct state *state, uint32_t i, struct error *error)
{
    if (lines->row.count != (size_t)columns->count)
        return refuse(lines, error, "particle %u has %zu field%s, not %d", i + 1, lines->row.count,
                      text_plural(lines->row.count), columns->count);
    double number = 0;
    /* Such a line has its fields in another order, and any three would pass for a position. */
    if (columns->id != ABSENT && read_number(lines, columns->id, &number) &&
        number != floor(number))
        return refuse(lines, error, "'%s' is no id: a line must be 'id x y z'",
                      cell_show(lines->row.cells[columns->id]).text);
    if (read_triple(lines, columns->position, &state->positions[i], error) < 0)
        return -1;
    if (length_squared(state->positions[i]) > FARTHEST * FARTHEST)
        return refuse(lines, error, "particle %u is more than %g diameters from the box", i + 1,
                      FARTHEST);
    if (columns->velocity != ABSENT)
        return read_triple(lines, columns->velocity, &state->velocities[i], error);
    return has_momenta(columns) ? read_momentum(lines, columns, &state->velocities[i], error) : 0;
}

/* The state grows with the lines, so that a wrong count costs no memory. */
static int read_particles(struct lines *lines, const struct columns *columns, uint32_t count,
                          struct state *state, struct error *error)
{
    struct shown_cell species;
    char missing[64];
    for (uint32_t i = 0; i < count; i++) {
        if (i == state->count && state_extend(state, 2 * i < count ? 2 * i + 1 : count, error) < 0)
            return -1;
        int status = next_row(lines, error);
        if (status > 0 && i == 0 && !has_a_number(lines)) /* a header */
            status = next_row(lines, error);
        if (status == 0) {
            snprintf(missing, sizeof missing, "particle %u of %u", i + 1, count);
            return cut_off(lines, missing, error);
        }
        lines->particles_left = count - i - 1;
        if (status < 0 || read_particle(lines, columns, state, i, error) < 0)
            return -1;
        struct shown_cell name = {""};
        if (columns->species != ABSENT)
            name = cell_show(lines->row.cells[columns->species]);
        if (i == 0)
            species = name;
        if (strcasecmp(name.text, species.text) != 0)
            return refuse(lines, error, "%s after %s: there is only one kind of particle",
                          name.text, species.text);
    }
    return 0;
}

/* Starts at the line of the box. */
static int read_nist(struct lines *lines, struct state *state, struct error *error)
{
    static const struct columns columns = {4, 0, ABSENT, 1, ABSENT, ABSENT, ABSENT};
    uint32_t count = 0;
    if (read_triple(lines, 0, &state->box, error) < 0 || check_box(lines, state->box, error) < 0)
        return -1;
    int status = next_row(lines, error);
    if (status == 0)
        return cut_off(lines, "the number of particles", error);
    if (status < 0 || read_count(lines, &count, error) < 0 ||
        read_particles(lines, &columns, count, state, error) < 0)
        return -1;
    status = next_row(lines, error);
    return status <= 0
               ? status
               : refuse(lines, error, "more lines follow the %u particles announced", count);
}

/* Copies the value of key=value, key="value" or key=[value] from the comment line of a frame. */
static bool find_value(const char *line, const char *key, char *value, size_t size)
{
    for (const char *at = line; (at = strcasestr(at, key)); at++) {
        const char *after = at + strlen(key);
        after += strspn(after, " \t");
        if ((at > line && !isspace((unsigned char)at[-1])) || *after != '=')
            continue;
        after += 1 + strspn(after + 1, " \t");
        static const char openers[] = "\"'[{";
        static const char *const closers[] = {"\"", "'", "]", "}"};
        const char *opener = *after ? strchr(openers, *after) : NULL;
        const char *end = opener ? closers[opener - openers] : " \t";
        after += opener != NULL;
        snprintf(value, size, "%.*s", (int)strcspn(after, end), after);
        return true;
    }
    return false;
}

static int read_lattice(const struct lines *lines, struct triple *box, struct error *error)
{
    char value[1024], *rest = NULL;
    if (find_value(lines->row.text, "pbc", value, sizeof value) && strpbrk(value, "Ff0")) {
        error_set(error, ERROR_DAMAGED, "pbc: the box must be periodic along all axes");
        error_remedy(error, "write pbc=\"T T T\"; in ASE, set pbc=True");
        return lines_blame(lines, error);
    }
    if (!find_value(lines->row.text, "Lattice", value, sizeof value)) {
        error_set(error, ERROR_DAMAGED, "the frame has no box");
        error_remedy(error, "add its sides to that line: Lattice=\"X 0 0 0 Y 0 0 0 Z\"");
        return lines_blame(lines, error);
    }
    const char *field = strtok_r(value, " \t,", &rest);
    double matrix[AXES * AXES];
    int count = 0;
    while (field && count < AXES * AXES &&
           cell_read_number((struct span){field, strchr(field, '\0')}, &matrix[count]) &&
           isfinite(matrix[count])) {
        field = strtok_r(NULL, " \t,", &rest);
        count++;
    }
    if (field || count < AXES * AXES)
        return refuse(lines, error, "Lattice needs nine numbers, with decimal points");
    *box = (struct triple){{matrix[0], matrix[4], matrix[8]}};
    for (int i = 0; i < AXES * AXES; i++)
        if (i % (AXES + 1) != 0 && fabs(matrix[i]) > 1e-12 * fabs(longest_side(*box)))
            return refuse(lines, error, "Lattice: the box must be rectangular, along the axes");
    return check_box(lines, *box, error);
}

static bool names_velocity(const char *name)
{
    static const char *const names[] = {"velo", "vel", "velocity", "velocities", NULL};
    for (const char *const *known = names; *known; known++)
        if (strcasecmp(name, *known) == 0)
            return true;
    return false;
}

static int read_properties(const struct lines *lines, struct columns *columns, struct error *error)
{
    char value[4096] = "species:S:1:pos:R:3", *rest = NULL;
    find_value(lines->row.text, "Properties", value, sizeof value);
    *columns = (struct columns){0, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};
    for (char *name = strtok_r(value, ":", &rest); name; name = strtok_r(NULL, ":", &rest)) {
        const char *type = strtok_r(NULL, ":", &rest);
        const char *width_text = type ? strtok_r(NULL, ":", &rest) : NULL;
        long width = width_text ? strtol(width_text, NULL, 10) : 0;
        if (width < 1 || width > MOST_CELLS - columns->count)
            return refuse(lines, error,
                          "Properties: '%.40s' needs NAME:TYPE:COLUMNS, and all at "
                          "most %d columns",
                          name, MOST_CELLS);
        if (strcasecmp(name, "species") == 0)
            columns->species = columns->count;
        else if (width == AXES && strcasecmp(name, "pos") == 0)
            columns->position = columns->count;
        else if (width == AXES && names_velocity(name))
            columns->velocity = columns->count;
        else if (width == AXES && strcasecmp(name, "momenta") == 0)
            columns->momentum = columns->count;
        else if (width == 1 && strcasecmp(name, "masses") == 0)
            columns->mass = columns->count;
        columns->count += (int)width;
    }
    return columns->position == ABSENT ? refuse(lines, error, "Properties lacks pos:R:3") : 0;
}

/* Takes the line as it is, since # and quotes mean something else there. */
static int read_comment_line(struct lines *lines, struct error *error)
{
    struct span line;
    int found;
    uint64_t expected = lines->reader.line + 1;
    char *text = lines->row.text;
    while ((found = line_reader_next(&lines->reader, &line, error)) > 0) {
        *text_copy_plain(text, line) = '\0';
        if (text[strspn(text, " \t")])
            break;
    }
    if (found <= 0)
        return found < 0 ? lines_blame(lines, error) : cut_off(lines, "the frame's box", error);
    /* Then the comment was the empty line, and this is a particle. */
    lines->particles_left -= lines->reader.line > expected && !strchr(text, '=');
    return 0;
}

static int read_frame(struct lines *lines, uint32_t count, struct state *state,
                      enum velocities *velocities, struct error *error)
{
    struct columns columns;
    state_free(state);
    lines->particles_left = count;
    if (read_comment_line(lines, error) < 0 || read_lattice(lines, &state->box, error) < 0 ||
        read_properties(lines, &columns, error) < 0)
        return -1;
    *velocities = columns.velocity != ABSENT || has_momenta(&columns) ? VELOCITIES_GIVEN
                  : columns.momentum != ABSENT                        ? VELOCITIES_LACK_MASSES
                                                                      : VELOCITIES_ABSENT;
    return read_particles(lines, &columns, count, state, error);
}

/* Passes the rest of a bad frame. Returns whether another one starts where it should. */
static bool find_next_frame(struct lines *lines)
{
    struct error ignored;
    for (uint32_t i = 0; i <= lines->particles_left; i++)
        if (next_row(lines, &ignored) <= 0)
            return false;
    uint32_t count;
    return read_count(lines, &count, &ignored) == 0;
}

/* Starts at the line with the number of particles. Only the last frame must be fit for use. */
static int read_frames(struct lines *lines, struct state *state, enum velocities *velocities,
                       struct error *error)
{
    int status = 1;
    while (status > 0) {
        uint32_t count = 0;
        if (read_count(lines, &count, error) < 0)
            return -1;
        if (read_frame(lines, count, state, velocities, error) == 0)
            status = next_row(lines, error);
        else if (error->kind != ERROR_DAMAGED || !find_next_frame(lines))
            return -1;
    }
    return status;
}

static int read_either(struct lines *lines, struct state *state, enum velocities *velocities,
                       struct error *error)
{
    int status, titles = 0;
    do
        status = next_row(lines, error);
    while (status > 0 && !has_only_numbers(lines) && titles++ < MOST_TITLE_LINES);
    if (status < 0)
        return -1;
    if (status == 0 && titles == 0)
        return error_set(error, ERROR_TRUNCATED, "%s: the file is empty", lines->reader.name);
    if (status == 0 || !has_only_numbers(lines) ||
        (lines->row.count != 1 && lines->row.count != AXES)) {
        error_set(error, ERROR_FOREIGN, "neither extended XYZ nor NIST's layout");
        error_remedy(error, "the first numbers must be the count of particles, or the three sides "
                            "of the box; do not use commas both in and between numbers");
        return lines_blame(lines, error);
    }
    if (lines->row.count == AXES)
        return read_nist(lines, state, error);
    return read_frames(lines, state, velocities, error);
}

int configuration_read(const char *path, struct state *state, enum velocities *velocities,
                       struct error *error)
{
    *velocities = VELOCITIES_ABSENT;
    struct lines lines = {0};
    if (line_reader_open(&lines.reader, path, NULL, error) < 0)
        return -1;
    int status = read_either(&lines, state, velocities, error);
    line_reader_close(&lines.reader);
    if (status < 0)
        return -1;
    state_anchor(state);
    return spacing_check(state, error) < 0 ? error_prefix(error, "%s", path) : 0;
}
