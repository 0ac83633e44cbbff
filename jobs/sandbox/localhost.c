/* Preloaded into the Slurm programs of the sandbox that listen on a port.
 *
 * Slurm has no setting for its listening address: it takes either all addresses or, with
 * NoInAddrAny, that of the machine's name, which is often not 127.0.0.1 and may be public. */
#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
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

/* With EnableIPv6, which a machine without a network needs, localhost could become ::1. A
 * system from debootstrap has no /etc/hosts, and does not know the name at all. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **result)
{
    __typeof__(getaddrinfo) *next;
    void *address = dlsym(RTLD_NEXT, "getaddrinfo");
    memcpy(&next, &address, sizeof next);
    bool is_local = host && strcmp(host, "localhost") == 0 && hints && hints->ai_family != AF_INET6;
    return next(is_local ? "127.0.0.1" : host, service, hints, result);
}
