#include "jobs/workloads/md/files/checkpoint.h"

#include "common/atomic_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define MAGIC "lj-md\0\r\n"
#define START_ANEW "remove it to start anew, or name another checkpoint"

enum {
    FORMAT_VERSION = 1,
    PARTS = 4
};

struct header {
    char magic[sizeof MAGIC - 1];
    uint64_t version;
    struct fixed_settings fixed;
    uint64_t step;
    struct heat heat;
    struct trajectory_mark trajectory;
    uint64_t thermo_rows;
    uint64_t parts_digest;
    uint64_t header_digest; /* of all before it */
};

_Static_assert(sizeof(struct header) == 192 && sizeof(struct thermo_row) == 48 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "another layout needs another format version");

/* What follows the header. */
struct parts {
    struct {
        void *data;
        size_t size;
    } of[PARTS];
};

static struct parts parts_of(const struct record *record)
{
    const struct state *state = &record->state;
    size_t size = state->count * sizeof(struct triple);
    return (struct parts){
        {{state->anchors, size},
         {state->positions, size},
         {state->velocities, size},
         {record->thermo.rows, record->thermo.count * sizeof(struct thermo_row)}}};
}

static uint64_t digest_of_parts(const struct parts *parts)
{
    uint64_t digest = 0;
    for (int i = 0; i < PARTS; i++)
        digest = XXH3_64bits_withSeed(parts->of[i].data, parts->of[i].size, digest);
    return digest;
}

static uint64_t digest_of_header(const struct header *header)
{
    return XXH3_64bits(header, offsetof(struct header, header_digest));
}

int checkpoint_save(const char *path, const struct fixed_settings *fixed,
                    const struct record *record, bool sync, struct error *error)
{
    struct parts parts = parts_of(record);
    struct header header = {
        .version = FORMAT_VERSION,
        .fixed = *fixed,
        .step = record->state.step,
        .heat = record->state.heat,
        .trajectory = record->trajectory,
        .thermo_rows = record->thermo.count,
        .parts_digest = digest_of_parts(&parts),
    };
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.header_digest = digest_of_header(&header);

    struct atomic_file file;
    if (atomic_file_open(&file, path, error) < 0)
        return -1;
    int status = atomic_file_write(&file, &header, sizeof header, error);
    for (int i = 0; status == 0 && i < PARTS; i++)
        status = atomic_file_write(&file, parts.of[i].data, parts.of[i].size, error);
    if (status == 0)
        return atomic_file_commit(&file, sync, error);
    atomic_file_discard(&file);
    return -1;
}

static int cut_off(struct error *error)
{
    return error_set(error, ERROR_DAMAGED, "the checkpoint is cut off");
}

static int refuse(FILE *stream, struct error *error)
{
    if (ferror(stream))
        return error_errno(error, ERROR_READ, "cannot read");
    if (feof(stream))
        return cut_off(error);
    return error_set(error, ERROR_DAMAGED, "the checkpoint is damaged");
}

/* Damage may hit the first bytes too, and a crash can leave a file of zeros. */
static bool was_checkpoint(const struct header *header, size_t size,
                           const struct fixed_settings *fixed)
{
    static const char zeros[sizeof *header];
    return memcmp(header->magic, MAGIC,
                  size < sizeof header->magic ? size : sizeof header->magic) == 0 ||
           !settings_difference(&header->fixed, fixed) ||
           memcmp((const char *)header, zeros, size) == 0;
}

static bool has_other_version(struct header header, size_t size)
{
    if (size < offsetof(struct header, fixed) || header.version == FORMAT_VERSION ||
        memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return false;
    header.version = FORMAT_VERSION;
    return header.header_digest != digest_of_header(&header);
}

static int read_header(FILE *stream, const struct fixed_settings *fixed, struct header *header,
                       struct error *error)
{
    size_t size = fread(header, 1, sizeof *header, stream);
    if (!ferror(stream) && !was_checkpoint(header, size, fixed)) {
        error_set(error, ERROR_FOREIGN, "not a checkpoint of lj-md");
        return error_remedy(error, "name another file, or remove this one to start anew");
    }
    if (has_other_version(*header, size)) {
        error_set(error, ERROR_FOREIGN, "the checkpoint has format version %" PRIu64 ", not %d",
                  header->version, FORMAT_VERSION);
        return error_remedy(error, "go on with the lj-md that wrote it, or " START_ANEW);
    }
    return size == sizeof *header && header->header_digest == digest_of_header(header) &&
                   header->thermo_rows > 0 && header->thermo_rows <= MOST_THERMO_ROWS + 1
               ? 0
               : refuse(stream, error);
}

/* The backends find a particle's cell from its anchor, unchecked. */
static bool lies_in_box(const struct state *state, double skin)
{
    for (uint32_t i = 0; i < state->count; i++)
        for (int axis = 0; axis < AXES; axis++) {
            double anchor = state->anchors[i].of[axis];
            if (!(anchor >= 0 && anchor <= state->box.of[axis] &&
                  fabs(state->positions[i].of[axis] - anchor) <= skin + LONGEST_STEP))
                return false;
        }
    return true;
}

static int read_record(FILE *stream, uint64_t file_size, const struct fixed_settings *fixed,
                       struct record *record, struct error *error)
{
    struct header header = {0};
    if (read_header(stream, fixed, &header, error) < 0)
        return -1;
    const char *differing = settings_difference(&header.fixed, fixed);
    if (differing) {
        error_set(error, ERROR_CONFIGURATION, "the checkpoint is of a run with another '%s'",
                  differing);
        return error_remedy(error, START_ANEW);
    }
    if (header.thermo_rows > file_size / sizeof(struct thermo_row))
        return cut_off(error);
    if (thermo_reserve(&record->thermo, header.thermo_rows, error) < 0)
        return -1;
    record->thermo.count = header.thermo_rows;
    record->state.step = header.step;
    record->state.heat = header.heat;
    record->trajectory = header.trajectory;
    struct parts parts = parts_of(record);
    for (int i = 0; i < PARTS; i++)
        if (fread(parts.of[i].data, 1, parts.of[i].size, stream) != parts.of[i].size)
            return refuse(stream, error);
    return digest_of_parts(&parts) == header.parts_digest &&
                   lies_in_box(&record->state, fixed->skin)
               ? 0
               : refuse(stream, error);
}

int checkpoint_load(const char *path, const struct fixed_settings *fixed, struct record *record,
                    struct error *error)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 ? status.st_size == 0 : errno == ENOENT)
        return 0;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno(error, ERROR_READ, "%s: cannot read", path);
    int result = read_record(stream, (uint64_t)status.st_size, fixed, record, error);
    fclose(stream);
    return result < 0 ? error_prefix(error, "%s", path) : 1;
}
