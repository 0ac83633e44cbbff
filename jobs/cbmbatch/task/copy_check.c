#include "jobs/cbmbatch/task/copy_check.h"

#include "jobs/cbmbatch/record/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>
#include <unistd.h>

static const double QUIET_SECONDS = 2;

/* A network file system also refuses a lease for reasons of its own. */
static bool is_on_local_disk(int descriptor)
{
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    bool known = fstatfs(descriptor, &system) == 0;
    for (size_t i = 0; known && i < sizeof local / sizeof *local; i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

bool arrival_has_writer(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    /* A writer that comes during the lease sends a signal, so it gets one that is ignored. */
    bool refused = is_on_local_disk(descriptor) && fcntl(descriptor, F_SETSIG, SIGURG) == 0 &&
                   fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(descriptor);
    return refused;
}

double arrival_seconds_left(const struct stat *file)
{
    double age = (double)time_now() / 1e3 - (double)file_modified_ns(file) / 1e9;
    /* The file server's clock may be ahead. */
    return age < 0 ? QUIET_SECONDS : age < QUIET_SECONDS ? QUIET_SECONDS - age : 0;
}
