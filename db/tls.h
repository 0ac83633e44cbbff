/* Makes either client library obey what an option file says about TLS.
 *
 * MariaDB's library ignores ssl-mode and ssl, and Oracle's ignores ssl-enforce and
 * ssl-verify-server-cert, all without a word. So the file is read here too, the library is set up
 * in its own terms, and the connection is checked before it carries a query. */
#ifndef CBM_DB_TLS_H
#define CBM_DB_TLS_H

#include "common/error.h"

#include <mysql.h>

/* The values of ssl-mode, from the weakest on. */
enum tls_mode {
    TLS_NOT_GIVEN,
    TLS_DISABLED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFY_CA,
    TLS_VERIFY_IDENTITY
};

/* Fails if the file cannot be read, or has an unknown mode. */
int tls_read_mode(const char *option_file, enum tls_mode *mode, struct error *error);

/* Before connecting. */
void tls_prepare(MYSQL *connection, enum tls_mode mode);

/* After connecting: fails if the connection is weaker than the mode. */
int tls_check(MYSQL *connection, enum tls_mode mode, struct error *error);

#endif
