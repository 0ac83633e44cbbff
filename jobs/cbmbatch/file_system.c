#include "jobs/cbmbatch/file_system.h"

#include "jobs/cbmbatch/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const local_types[] = {"ext2", "ext3", "ext4",  "xfs",    "btrfs",
                                          "zfs",  "f2fs", "tmpfs", "overlay"};

/* GPFS, BeeGFS and FUSE are not among these: by default their flock holds on one node only. */
static const char *const shared_types[] = {"nfs", "nfs4", "lustre", "ceph", "gfs2", "ocfs2"};
static const char *const options_for_local_locks[] = {
    "nolock", "local_lock=flock", "local_lock=all", "localflock", "noflock", "localflocks"};

enum lock_reach mount_lock_reach(const struct mntent *mount)
{
    for (size_t i = 0; i < sizeof local_types / sizeof *local_types; i++)
        if (strcmp(mount->mnt_type, local_types[i]) == 0)
            return LOCKS_ON_THIS_DISK;
    for (size_t i = 0; i < sizeof options_for_local_locks / sizeof *options_for_local_locks; i++)
        if (hasmntopt(mount, options_for_local_locks[i]))
            return LOCKS_STAY_ON_A_NODE;
    for (size_t i = 0; i < sizeof shared_types / sizeof *shared_types; i++)
        if (strcmp(mount->mnt_type, shared_types[i]) == 0)
            return LOCKS_REACH_ALL_NODES;
    return LOCKS_STAY_ON_A_NODE;
}

/* The deepest mount above the path counts, and of several at one place the last. */
enum lock_reach path_lock_reach(const char *path)
{
    struct path real;
    enum lock_reach reach = LOCKS_STAY_ON_A_NODE;
    FILE *mounts = realpath(path, real.text) ? setmntent("/proc/self/mounts", "re") : NULL;
    if (!mounts)
        return reach;
    size_t longest = 0;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        const char *top = mount->mnt_dir;
        if (strlen(top) >= longest &&
            (strcmp(top, "/") == 0 || strcmp(top, real.text) == 0 || path_inside(top, real.text))) {
            longest = strlen(top);
            reach = mount_lock_reach(mount);
        }
    }
    endmntent(mounts);
    return reach;
}

void path_revalidate(const char *path)
{
    struct path folder = path_parent(path);
    /* NFS checks a folder that is opened, and forgets its names if it has changed. */
    int descriptor = open(folder.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
    /* FUSE looks a name up anew only before it is created. A link to a folder never is. */
    int refused = link(folder.text, path);
    (void)refused;
}

int path_stat_afresh(const char *path, struct stat *file)
{
    path_revalidate(path);
    struct statx ignored; /* it leaves the cache up to date */
    statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &ignored);
    return stat(path, file);
}
