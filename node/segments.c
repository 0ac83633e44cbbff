#include "node/segments.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_ORDINARY_USER = 1000
};

static bool is_segment_of(const struct stat *status, uid_t uid)
{
    return S_ISREG(status->st_mode) && status->st_uid == uid;
}

/* The kernel grants a write lease only on a file that nobody else has open or mapped. */
static bool remove_if_unused(int folder, const char *name, uid_t uid)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !is_segment_of(&status, uid))
        return false;
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool removed = fstat(file, &status) == 0 && is_segment_of(&status, uid) &&
                   fcntl(file, F_SETLEASE, F_WRLCK) == 0 && unlinkat(folder, name, 0) == 0;
    close(file);
    return removed;
}

static size_t sweep_posix(uid_t uid)
{
    DIR *folder = opendir("/dev/shm");
    if (!folder)
        return 0;
    /* Whoever opens a leased file sends this signal to the lease's holder. */
    void (*before)(int) = signal(SIGIO, SIG_IGN);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += remove_if_unused(dirfd(folder), entry->d_name, uid);
    signal(SIGIO, before);
    closedir(folder);
    return count;
}

static size_t sweep_system_v(uid_t uid)
{
    struct shm_info totals;
    size_t count = 0;
    for (int index = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals); index >= 0; index--) {
        struct shmid_ds segment;
        int id = shmctl(index, SHM_STAT, &segment);
        count += id >= 0 && segment.shm_perm.cuid == uid && segment.shm_perm.uid == uid &&
                 segment.shm_nattch == 0 && shmctl(id, IPC_RMID, NULL) == 0;
    }
    return count;
}

size_t segments_sweep(uid_t uid)
{
    return uid < FIRST_ORDINARY_USER ? 0 : sweep_posix(uid) + sweep_system_v(uid);
}
