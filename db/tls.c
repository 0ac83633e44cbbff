#include "db/tls.h"

#include "db/option_file.h"

#include <stdbool.h>
#include <string.h>

static const char *const mode_names[] = {
    [TLS_DISABLED] = "DISABLED",
    [TLS_PREFERRED] = "PREFERRED",
    [TLS_REQUIRED] = "REQUIRED",
    [TLS_VERIFY_CA] = "VERIFY_CA",
    [TLS_VERIFY_IDENTITY] = "VERIFY_IDENTITY",
};

/* MariaDB's ways to ask for TLS. They count where the file has no ssl-mode. */
static const struct {
    const char *name;
    enum tls_mode mode;
} switches[] = {
    {"ssl", TLS_REQUIRED},
    {"ssl-enforce", TLS_REQUIRED},
    {"ssl-ca", TLS_REQUIRED},
    {"ssl-verify-server-cert", TLS_VERIFY_IDENTITY},
};

enum {
    SWITCH_COUNT = sizeof switches / sizeof *switches
};

struct wishes {
    enum tls_mode mode;
    bool is_on[SWITCH_COUNT];
};

static int take_mode(const char *value, enum tls_mode *mode, struct error *error)
{
    for (*mode = TLS_DISABLED; *mode <= TLS_VERIFY_IDENTITY; ++*mode)
        if (strcasecmp(value, mode_names[*mode]) == 0)
            return 0;
    error_set(error, ERROR_CONFIGURATION, "unknown ssl-mode '%.100s'", value);
    return error_remedy(error,
                        "choose DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
}

static bool is_off(const char *value)
{
    return value && (!*value || strcmp(value, "0") == 0 || strcasecmp(value, "off") == 0 ||
                     strcasecmp(value, "false") == 0);
}

static int take_option(const char *name, const char *value, void *context, struct error *error)
{
    struct wishes *wishes = context;
    if (strcmp(name, "ssl-mode") == 0)
        return take_mode(value ? value : "", &wishes->mode, error);
    bool is_negated = strncmp(name, "skip-", 5) == 0 || strncmp(name, "disable-", 8) == 0;
    for (size_t i = 0; i < SWITCH_COUNT; i++)
        if (strcmp(is_negated ? strchr(name, '-') + 1 : name, switches[i].name) == 0)
            wishes->is_on[i] = !is_negated && !is_off(value);
    return 0;
}

int tls_read_mode(const char *option_file, enum tls_mode *mode, struct error *error)
{
    struct wishes wishes = {0};
    if (option_file_read(option_file, take_option, &wishes, error) < 0)
        return -1;
    *mode = wishes.mode;
    for (size_t i = 0; wishes.mode == TLS_NOT_GIVEN && i < SWITCH_COUNT; i++)
        if (wishes.is_on[i] && switches[i].mode > *mode)
            *mode = switches[i].mode;
    return 0;
}

#ifdef LIBMARIADB

/* This library checks the certificate and the host's name together, so VERIFY_CA gets both. */
void tls_prepare(MYSQL *connection, enum tls_mode mode)
{
    if (mode == TLS_NOT_GIVEN)
        return;
    my_bool encrypts = (my_bool)(mode > TLS_DISABLED), verifies = (my_bool)(mode >= TLS_VERIFY_CA);
    mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &encrypts);
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
}

static bool has_verified(MYSQL *connection)
{
    my_bool verifies = 0;
    mysql_get_option(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    return verifies;
}

#else

void tls_prepare(MYSQL *connection, enum tls_mode mode)
{
    static const unsigned modes[] = {
        [TLS_DISABLED] = SSL_MODE_DISABLED,
        [TLS_PREFERRED] = SSL_MODE_PREFERRED,
        [TLS_REQUIRED] = SSL_MODE_REQUIRED,
        [TLS_VERIFY_CA] = SSL_MODE_VERIFY_CA,
        [TLS_VERIFY_IDENTITY] = SSL_MODE_VERIFY_IDENTITY,
    };
    if (mode != TLS_NOT_GIVEN)
        mysql_options(connection, MYSQL_OPT_SSL_MODE, &modes[mode]);
}

static bool has_verified(MYSQL *connection)
{
    unsigned mode = 0;
    mysql_get_option(connection, MYSQL_OPT_SSL_MODE, &mode);
    return mode >= SSL_MODE_VERIFY_CA;
}

#endif

/* The library reads the file after tls_prepare, so another of its options may have won. */
int tls_check(MYSQL *connection, enum tls_mode mode, struct error *error)
{
    if (mode >= TLS_REQUIRED && !mysql_get_ssl_cipher(connection))
        return error_set(error, ERROR_CONFIGURATION,
                         "database: the option file asks for TLS, but the connection has none");
    if (mode >= TLS_VERIFY_CA && !has_verified(connection))
        return error_set(error, ERROR_CONFIGURATION,
                         "database: ssl-mode is %s, but another option switches the check off",
                         mode_names[mode]);
    return 0;
}
