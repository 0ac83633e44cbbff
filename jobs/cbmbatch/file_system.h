/* Where a network file system differs from a disk: its locks, and its caches. */
#ifndef CBM_JOBS_CBMBATCH_FILE_SYSTEM_H
#define CBM_JOBS_CBMBATCH_FILE_SYSTEM_H

#include <mntent.h>
#include <sys/stat.h>

enum lock_reach {
    LOCKS_ON_THIS_DISK, /* a local file system */
    LOCKS_REACH_ALL_NODES,
    LOCKS_STAY_ON_A_NODE /* or may: a mount option says so, or the file system is not known */
};

/* How far flock reaches on the file system of that path. */
enum lock_reach path_lock_reach(const char *path);
enum lock_reach mount_lock_reach(const struct mntent *mount);

/* A client remembers for up to a minute that a name is missing, or what size a file has, although
 * another node has changed that. The first function makes it ask the server about the name again.
 * The second is stat without either cache, and slower. */
void path_revalidate(const char *path);
int path_stat_afresh(const char *path, struct stat *file);

#endif
