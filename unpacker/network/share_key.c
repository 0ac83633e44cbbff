#include "unpacker/network/share_key.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY_VARIABLE "CBM_SHARE_KEY"
#define VARIABLE_REMEDY                                                                            \
    "set " KEY_VARIABLE " to the same 64 random hexadecimal digits for the sampler and its "       \
    "workers"

enum {
    KEY_BYTES = 32,
    KEY_DIGITS = 2 * KEY_BYTES,
    Z85_KEY_SIZE = 41,
};

static int parse_key(const char *text, const char *source, uint8_t key[KEY_BYTES],
                     struct error *error)
{
    if (strspn(text, "0123456789abcdefABCDEF") != KEY_DIGITS ||
        text[KEY_DIGITS + strspn(text + KEY_DIGITS, " \r\n")]) {
        error_set(error, ERROR_CONFIGURATION, "%s: a key is %d hexadecimal digits", source,
                  KEY_DIGITS);
        return error_remedy(error,
                            "make one with: od -An -tx1 -N32 -v /dev/urandom | tr -d ' \\n'");
    }
    for (size_t i = 0; i < KEY_BYTES; i++)
        key[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return 0;
}

/* Makes the folders too. Returns false, with errno set, if there is no such place. */
static bool find_key_file(char path[PATH_MAX])
{
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    bool has_base = base && *base;
    errno = ENOENT;
    snprintf(path, PATH_MAX, "~/.config/cbm/share.key");
    if (!has_base && !(home && *home))
        return false;
    const char *const steps[] = {has_base ? "" : "/.config", "/cbm", "/share.key"};
    size_t used = (size_t)snprintf(path, PATH_MAX, "%s", has_base ? base : home);
    for (size_t i = 0; i < 3 && used < PATH_MAX; i++) {
        if (i > 0)
            mkdir(path, 0700);
        used += (size_t)snprintf(path + used, PATH_MAX - used, "%s", steps[i]);
    }
    errno = ENAMETOOLONG;
    return used < PATH_MAX;
}

/* Sampler and workers may start at once. link() lets the first key stand, and shows it only whole.
 */
static bool create_key_file(const char *path)
{
    uint8_t key[KEY_BYTES];
    char draft[PATH_MAX + sizeof ".XXXXXX"], text[KEY_DIGITS + 1];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = getentropy(key, sizeof key) == 0 ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    for (size_t i = 0; i < KEY_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", key[i]);
    bool is_there = dprintf(file, "%s\n", text) > 0 && fsync(file) == 0 &&
                    (link(draft, path) == 0 || errno == EEXIST);
    int cause = errno;
    close(file);
    unlink(draft);
    errno = cause;
    return is_there;
}

static int read_key_file(uint8_t key[KEY_BYTES], struct error *error)
{
    char path[PATH_MAX], text[2 * KEY_DIGITS] = "";
    struct stat status;
    int file = find_key_file(path) && (access(path, F_OK) == 0 || create_key_file(path))
                   ? open(path, O_RDONLY | O_CLOEXEC)
                   : -1;
    int result = 0;
    if (file < 0 || fstat(file, &status) != 0 || read(file, text, sizeof text - 1) < 0) {
        error_errno(error, ERROR_CONFIGURATION, "%s: cannot make or read the key for sharing",
                    path);
        result = error_remedy(error, VARIABLE_REMEDY);
    } else if (status.st_mode & (S_IRWXG | S_IRWXO)) {
        error_set(error, ERROR_CONFIGURATION, "%s: other users have access to this key", path);
        result = error_remedy(error, "remove it, and a new one is made; or " VARIABLE_REMEDY);
    }
    if (file >= 0)
        close(file);
    return result < 0 ? -1 : parse_key(text, path, key, error);
}

static bool set_key(const struct channel *channel, int option, const char key[Z85_KEY_SIZE])
{
    return zmq_setsockopt(channel->socket, option, key, Z85_KEY_SIZE) == 0;
}

int share_key_protect(const struct channel *channel, bool is_sampler, struct error *error)
{
    if (channel_has_socket_file(channel))
        return 0;
    const char *given = getenv(KEY_VARIABLE);
    uint8_t key[KEY_BYTES];
    if ((given && *given ? parse_key(given, KEY_VARIABLE, key, error) : read_key_file(key, error)) <
        0)
        return -1;
    char secret[Z85_KEY_SIZE], sampler[Z85_KEY_SIZE], own_secret[Z85_KEY_SIZE], own[Z85_KEY_SIZE];
    const int on = 1;
    bool is_set = zmq_z85_encode(secret, key, sizeof key) && zmq_curve_public(sampler, secret) == 0;
    if (is_sampler)
        is_set = is_set && zmq_setsockopt(channel->socket, ZMQ_CURVE_SERVER, &on, sizeof on) == 0 &&
                 set_key(channel, ZMQ_CURVE_SECRETKEY, secret);
    else
        is_set = is_set && zmq_curve_keypair(own, own_secret) == 0 &&
                 set_key(channel, ZMQ_CURVE_SERVERKEY, sampler) &&
                 set_key(channel, ZMQ_CURVE_PUBLICKEY, own) &&
                 set_key(channel, ZMQ_CURVE_SECRETKEY, own_secret);
    if (is_set)
        return 0;
    error_set(error, ERROR_UNAVAILABLE,
              "%s: this build of ZeroMQ has no CURVE, which protects the data", channel->address);
    return error_remedy(error, "install one that has, or share on one node through ipc://PATH");
}
