/* Preloaded into the Slurm programs of the sandbox that listen on a port.
 *
 * Slurm has no setting for its listening address: it takes either all addresses or, with
 * NoInAddrAny, that of the machine's name, which is often not 127.0.0.1 and may be public. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int gethostname(char *name, size_t size)
{
    static const char loopback[] = "localhost";
    if (size < sizeof loopback) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(name, loopback, sizeof loopback);
    return 0;
}
