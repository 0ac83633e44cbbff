#include "jobs/workloads/md/files/configuration.h"

#include "common/text.h"
#include "jobs/workloads/md/files/lines.h"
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

#define refuse(lines, error, ...)                                                                  \
    (error_write(error, ERROR_DAMAGED, __VA_ARGS__), lines_blame(lines, error))

static bool has_only_numbers(const struct lines *lines)
{
    double number;
    for (int i = 0; i < lines->field_count && i < MOST_FIELDS; i++)
        if (!number_from_text(lines->fields[i], &number))
            return false;
    return true;
}

static bool has_a_number(const struct lines *lines)
{
    double number;
    for (int i = 0; i < lines->field_count && i < MOST_FIELDS; i++)
        if (number_from_text(lines->fields[i], &number))
            return true;
    return false;
}

static int read_triple(const struct lines *lines, int first, struct triple *triple,
                       struct error *error)
{
    for (int axis = 0; axis < AXES; axis++)
        if (!number_from_text(lines->fields[first + axis], &triple->of[axis]))
            return refuse(lines, error, "'%.40s' is not a finite number",
                          lines->fields[first + axis]);
    return 0;
}

static int read_count(const struct lines *lines, uint32_t *count, struct error *error)
{
    double number = 0;
    if (lines->field_count != 1 || !number_from_text(lines->fields[0], &number) || number < 1 ||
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

/* As ASE writes velocities. Without a column of masses it means the element's, in its own units. */
static bool has_momenta(const struct columns *columns)
{
    return columns->momentum != ABSENT && columns->mass != ABSENT;
}

static int read_momentum(const struct lines *lines, const struct columns *columns,
                         struct triple *velocity, struct error *error)
{
    double mass = 0;
    if (!number_from_text(lines->fields[columns->mass], &mass) || mass <= 0)
        return refuse(lines, error, "'%.40s' is no mass", lines->fields[columns->mass]);
    if (read_triple(lines, columns->momentum, velocity, error) < 0)
        return -1;
    for (int axis = 0; axis < AXES; axis++)
        velocity->of[axis] /= mass;
    return 0;
}

static int read_particle(const struct lines *lines, const struct columns *columns,
                         struct state *state, uint32_t i, struct error *error)
{
    if (lines->field_count != columns->count)
        return refuse(lines, error, "particle %u has %d field%s, not %d", i + 1, lines->field_count,
                      text_plural((uint64_t)lines->field_count), columns->count);
    double number = 0;
    /* Such a line has its fields in another order, and any three would pass for a position. */
    if (columns->id != ABSENT && number_from_text(lines->fields[columns->id], &number) &&
        number != floor(number))
        return refuse(lines, error, "'%.40s' is no id: a line must be 'id x y z'",
                      lines->fields[columns->id]);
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
    char species[32] = "", missing[64];
    for (uint32_t i = 0; i < count; i++) {
        if (i == state->count && state_extend(state, 2 * i < count ? 2 * i + 1 : count, error) < 0)
            return -1;
        int status = lines_next_fields(lines, error);
        if (status > 0 && i == 0 && !has_a_number(lines)) /* a header */
            status = lines_next_fields(lines, error);
        if (status == 0) {
            snprintf(missing, sizeof missing, "particle %u of %u", i + 1, count);
            return cut_off(lines, missing, error);
        }
        if (status < 0 || read_particle(lines, columns, state, i, error) < 0)
            return -1;
        const char *name = columns->species == ABSENT ? "" : lines->fields[columns->species];
        if (i == 0)
            snprintf(species, sizeof species, "%s", name);
        if (strncasecmp(name, species, sizeof species - 1) != 0)
            return refuse(lines, error, "%.40s after %s: there is only one kind of particle", name,
                          species);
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
    int status = lines_next_fields(lines, error);
    if (status == 0)
        return cut_off(lines, "the number of particles", error);
    if (status < 0 || read_count(lines, &count, error) < 0 ||
        read_particles(lines, &columns, count, state, error) < 0)
        return -1;
    status = lines_next_fields(lines, error);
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
    if (find_value(lines->text, "pbc", value, sizeof value) && strpbrk(value, "Ff0")) {
        error_set(error, ERROR_DAMAGED, "pbc: the box must be periodic along all axes");
        error_remedy(error, "write pbc=\"T T T\"; in ASE, set pbc=True");
        return lines_blame(lines, error);
    }
    if (!find_value(lines->text, "Lattice", value, sizeof value)) {
        error_set(error, ERROR_DAMAGED, "the frame has no box");
        error_remedy(error, "add its sides to that line: Lattice=\"X 0 0 0 Y 0 0 0 Z\"");
        return lines_blame(lines, error);
    }
    const char *field = strtok_r(value, " \t,", &rest);
    double matrix[AXES * AXES];
    int count = 0;
    while (field && count < AXES * AXES && number_from_text(field, &matrix[count])) {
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
    find_value(lines->text, "Properties", value, sizeof value);
    *columns = (struct columns){0, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};
    for (char *name = strtok_r(value, ":", &rest); name; name = strtok_r(NULL, ":", &rest)) {
        const char *type = strtok_r(NULL, ":", &rest);
        const char *width_text = type ? strtok_r(NULL, ":", &rest) : NULL;
        long width = width_text ? strtol(width_text, NULL, 10) : 0;
        if (width < 1 || width > MOST_FIELDS - columns->count)
            return refuse(lines, error,
                          "Properties: '%.40s' needs NAME:TYPE:COLUMNS, and all at "
                          "most %d columns",
                          name, MOST_FIELDS);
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

/* Starts at the line with the number of particles. */
static int read_frame(struct lines *lines, struct state *state, bool *has_velocities,
                      struct error *error)
{
    uint32_t count = 0;
    if (read_count(lines, &count, error) < 0)
        return -1;
    int status;
    do
        status = lines_next(lines, error);
    while (status > 0 && !lines->text[strspn(lines->text, " \t")]);
    if (status == 0)
        return cut_off(lines, "the frame's box", error);
    struct columns columns;
    state_free(state);
    if (status < 0 || read_lattice(lines, &state->box, error) < 0 ||
        read_properties(lines, &columns, error) < 0)
        return -1;
    *has_velocities = columns.velocity != ABSENT || has_momenta(&columns);
    return read_particles(lines, &columns, count, state, error);
}

static int read_either(struct lines *lines, struct state *state, bool *has_velocities,
                       struct error *error)
{
    int status, titles = 0;
    do
        status = lines_next_fields(lines, error);
    while (status > 0 && !has_only_numbers(lines) && titles++ < MOST_TITLE_LINES);
    if (status < 0)
        return -1;
    if (status == 0 && titles == 0)
        return error_set(error, ERROR_TRUNCATED, "%s: the file is empty", lines->reader.name);
    if (status == 0 || !has_only_numbers(lines) ||
        (lines->field_count != 1 && lines->field_count != AXES)) {
        error_set(error, ERROR_FOREIGN, "neither extended XYZ nor NIST's layout");
        error_remedy(error, "the first numbers must be the count of particles, or the three sides "
                            "of the box; do not use commas both in and between numbers");
        return lines_blame(lines, error);
    }
    if (lines->field_count == AXES)
        return read_nist(lines, state, error);
    for (; status > 0; status = lines_next_fields(lines, error))
        if (read_frame(lines, state, has_velocities, error) < 0)
            return -1;
    return status;
}

int configuration_read(const char *path, struct state *state, bool *has_velocities,
                       struct error *error)
{
    *has_velocities = false;
    struct lines lines = {0};
    if (line_reader_open(&lines.reader, path, NULL, error) < 0)
        return -1;
    int status = read_either(&lines, state, has_velocities, error);
    line_reader_close(&lines.reader);
    if (status < 0)
        return -1;
    state_anchor(state);
    return spacing_check(state, error) < 0 ? error_prefix(error, "%s", path) : 0;
}
