/* Writes frames in extended XYZ. The file gets its name only when it is whole.
 *
 * In a run with checkpoints it grows as NAME.unfinished, which outlasts the process. A checkpoint
 * holds a mark, and a rerun cuts the file back to that. */
#ifndef CBM_MD_FILES_TRAJECTORY_H
#define CBM_MD_FILES_TRAJECTORY_H

#include "jobs/workloads/md/state.h"

struct trajectory_mark {
    uint64_t bytes, digest;
};

struct trajectory;

/* Without a mark, nothing is left if the run fails. A mark of 0 bytes starts a new file that can be
 * resumed. The frames of another mark are taken from the unfinished file, else the finished one. */
struct trajectory *trajectory_open(const char *path, const struct trajectory_mark *mark,
                                   struct error *error);
/* `trajectory` may be NULL. */
void trajectory_close(struct trajectory *trajectory);

int trajectory_add(struct trajectory *trajectory, const struct state *state, double time,
                   struct error *error);
/* A frame with the forces in place of the velocities. */
int trajectory_add_forces(struct trajectory *trajectory, const struct state *state,
                          double potential, struct error *error);

/* From now on the unfinished file is kept, with all frames so far on disk. */
int trajectory_mark(struct trajectory *trajectory, bool sync, struct trajectory_mark *mark,
                    struct error *error);
int trajectory_commit(struct trajectory *trajectory, bool sync, struct error *error);

#endif
