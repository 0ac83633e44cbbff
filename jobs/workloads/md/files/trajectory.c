#include "jobs/workloads/md/files/trajectory.h"

#include "common/compute/number_text.h"
#include "common/compute/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    BUFFER_BYTES = 1 << 18,
    LONGEST_LINE = 512
};

struct trajectory {
    struct atomic_file file;
    bool is_kept;
    uint64_t bytes;
    XXH3_state_t *digest;
    char buffer[BUFFER_BYTES];
};

static int append(struct trajectory *trajectory, size_t size, struct error *error)
{
    trajectory->bytes += size;
    XXH3_64bits_update(trajectory->digest, trajectory->buffer, size);
    return atomic_file_write(&trajectory->file, trajectory->buffer, size, error);
}

/* Puts NAME.unfinished in the place of the partial file, whose name a rerun could not know. */
static int switch_to_unfinished(struct atomic_file *file, struct error *error)
{
    char *path = NULL;
    if (asprintf(&path, "%s.unfinished", file->path) < 0)
        return error_no_memory(error);
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create", path);
    } else if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_set(error, ERROR_TRY_AGAIN, "%s: another run is writing it", path);
        error_remedy(error, "give each run a trajectory of its own");
        close(descriptor);
    } else {
        unlink(file->partial_path);
        close(file->descriptor);
        free(file->partial_path);
        file->partial_path = path;
        file->descriptor = descriptor;
        return 0;
    }
    free(path);
    return -1;
}

/* Reads the frames before the mark, and copies them if they come from another file. */
static int take_frames(struct trajectory *trajectory, int source, uint64_t bytes,
                       struct error *error)
{
    while (trajectory->bytes < bytes) {
        uint64_t left = bytes - trajectory->bytes;
        ssize_t size = read(source, trajectory->buffer, left < BUFFER_BYTES ? left : BUFFER_BYTES);
        if (size < 0)
            return error_errno(error, ERROR_READ, "%s: cannot read", trajectory->file.path);
        if (size == 0)
            break;
        if (source == trajectory->file.descriptor) {
            trajectory->bytes += (uint64_t)size;
            XXH3_64bits_update(trajectory->digest, trajectory->buffer, (size_t)size);
        } else if (append(trajectory, (size_t)size, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int resume(struct trajectory *trajectory, const struct trajectory_mark *mark,
                  struct error *error)
{
    const struct atomic_file *file = &trajectory->file;
    struct stat status;
    trajectory->is_kept = mark->bytes > 0 && fstat(file->descriptor, &status) == 0 &&
                          (uint64_t)status.st_size >= mark->bytes;
    int finished = trajectory->is_kept ? -1 : open(file->path, O_RDONLY | O_CLOEXEC);
    int result =
        take_frames(trajectory, finished >= 0 ? finished : file->descriptor, mark->bytes, error);
    if (finished >= 0)
        close(finished);
    if (result < 0)
        return -1;
    if (mark->bytes > 0 && XXH3_64bits_digest(trajectory->digest) != mark->digest) {
        return error_set(error, ERROR_DAMAGED, "%s: the frames before the checkpoint are %s",
                         trajectory->is_kept ? file->partial_path : file->path,
                         trajectory->bytes < mark->bytes ? "missing"
                                                         : "not those that the run wrote");
    }
    return ftruncate(file->descriptor, (off_t)mark->bytes) == 0
               ? 0
               : error_errno(error, ERROR_WRITE, "%s: cannot write", file->partial_path);
}

struct trajectory *trajectory_open(const char *path, const struct trajectory_mark *mark,
                                   struct error *error)
{
    struct trajectory *trajectory = calloc(1, sizeof *trajectory);
    atomic_file_sweep(path);
    if (!trajectory || !(trajectory->digest = XXH3_createState()) ||
        XXH3_64bits_reset(trajectory->digest) != XXH_OK)
        error_no_memory(error);
    else if (output_file_open(&trajectory->file, path, error) == 0 &&
             (!mark || (switch_to_unfinished(&trajectory->file, error) == 0 &&
                        resume(trajectory, mark, error) == 0)))
        return trajectory;
    trajectory_close(trajectory);
    return NULL;
}

void trajectory_close(struct trajectory *trajectory)
{
    if (!trajectory)
        return;
    struct atomic_file *file = &trajectory->file;
    if (trajectory->is_kept && file->partial_path) {
        close(file->descriptor);
        free(file->partial_path);
        free(file->path);
    } else {
        output_file_close(file);
    }
    XXH3_freeState(trajectory->digest);
    free(trajectory);
}

/* All numbers read back exactly. The particles are called argon, as readers want an element. */
static int add_frame(struct trajectory *trajectory, const struct state *state, const char *name,
                     const struct triple *vectors, const char *remarks, struct error *error)
{
    const double *box = state->box.of;
    int used = snprintf(trajectory->buffer, LONGEST_LINE,
                        "%u\nLattice=\"%.17g 0 0 0 %.17g 0 0 0 %.17g\" "
                        "Properties=species:S:1:pos:R:3:%s:R:3 %s pbc=\"T T T\"\n",
                        state->count, box[0], box[1], box[2], name, remarks);
    for (uint32_t i = 0; i < state->count; i++) {
        if (used > BUFFER_BYTES - LONGEST_LINE) {
            if (append(trajectory, (size_t)used, error) < 0)
                return -1;
            used = 0;
        }
        char *end = stpcpy(trajectory->buffer + used, "Ar");
        for (int axis = 0; axis < AXES; axis++)
            end = number_write(stpcpy(end, " "), wrapped(state->positions[i].of[axis], box[axis]));
        for (int axis = 0; axis < AXES; axis++)
            end = number_write(stpcpy(end, " "), vectors[i].of[axis]);
        *end++ = '\n';
        used = (int)(end - trajectory->buffer);
    }
    return append(trajectory, (size_t)used, error);
}

int trajectory_add(struct trajectory *trajectory, const struct state *state, double time,
                   struct error *error)
{
    char remarks[80];
    snprintf(remarks, sizeof remarks, "step=%" PRIu64 " Time=%.15g", state->step, time);
    return add_frame(trajectory, state, "velo", state->velocities, remarks, error);
}

int trajectory_add_forces(struct trajectory *trajectory, const struct state *state,
                          double potential, struct error *error)
{
    char remarks[80];
    snprintf(remarks, sizeof remarks, "energy=%.17g", potential);
    return add_frame(trajectory, state, "forces", state->forces, remarks, error);
}

int trajectory_mark(struct trajectory *trajectory, bool sync, struct trajectory_mark *mark,
                    struct error *error)
{
    if (sync && fsync(trajectory->file.descriptor) != 0)
        return error_errno(error, ERROR_WRITE, "%s: cannot write", trajectory->file.partial_path);
    trajectory->is_kept = true;
    *mark = (struct trajectory_mark){trajectory->bytes, XXH3_64bits_digest(trajectory->digest)};
    return 0;
}

int trajectory_commit(struct trajectory *trajectory, bool sync, struct error *error)
{
    /* A commit that fails removes the file. A full disk must not cost a checkpoint its frames. */
    struct trajectory_mark last;
    if (trajectory->is_kept && trajectory_mark(trajectory, sync, &last, error) < 0)
        return -1;
    return output_file_commit(&trajectory->file, sync, error);
}
