#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

static const struct {
    const char *name;
    int exit_code;
} kinds[ERROR_KIND_COUNT] = {
    [ERROR_USAGE] = {"usage", EX_USAGE},
    [ERROR_TRUNCATED] = {"truncated", EX_DATAERR},
    [ERROR_DAMAGED] = {"damaged", EX_DATAERR},
    [ERROR_FOREIGN] = {"foreign", EX_DATAERR},
    [ERROR_NOTHING_USABLE] = {"nothing_usable", EX_DATAERR},
    [ERROR_DATA_LOST] = {"data_lost", EX_DATAERR},
    [ERROR_TOO_LARGE] = {"too_large", EX_DATAERR},
    [ERROR_MISSING_INPUT] = {"missing_input", EX_NOINPUT},
    [ERROR_READ] = {"read_error", EX_IOERR},
    [ERROR_UNAVAILABLE] = {"unavailable", EX_UNAVAILABLE},
    [ERROR_INTERNAL] = {"internal", EX_SOFTWARE},
    [ERROR_MEMORY] = {"out_of_memory", EX_OSERR},
    [ERROR_CANNOT_CREATE] = {"cannot_create", EX_CANTCREAT},
    [ERROR_DISK_FULL] = {"disk_full", EX_IOERR},
    [ERROR_WRITE] = {"write_error", EX_IOERR},
    [ERROR_INTERRUPTED] = {"interrupted", EX_TEMPFAIL},
    [ERROR_TRY_AGAIN] = {"try_again", EX_TEMPFAIL},
    [ERROR_CONFIGURATION] = {"configuration", EX_CONFIG},
};

static void append(struct error *error, const char *text)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", text);
}

__attribute__((format(printf, 3, 0))) static void start(struct error *error, enum error_kind kind,
                                                        const char *format, va_list values)
{
    error->kind = kind;
    error->remedy[0] = '\0';
    vsnprintf(error->message, sizeof error->message, format, values);
}

void error_write(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    start(error, kind, format, values);
    va_end(values);
}

void error_write_errno(struct error *error, enum error_kind kind, const char *format, ...)
{
    int number = errno;
    int no_space = number == ENOSPC || number == EDQUOT || number == EFBIG;
    va_list values;
    va_start(values, format);
    start(error,
          no_space           ? ERROR_DISK_FULL
          : number == ENOMEM ? ERROR_MEMORY
                             : kind,
          format, values);
    va_end(values);
    append(error, strerror(number));
}

void error_write_prefix(struct error *error, const char *format, ...)
{
    char message[sizeof error->message];
    memcpy(message, error->message, sizeof message);
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    append(error, message);
}

void error_write_remedy(struct error *error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error->remedy, sizeof error->remedy, format, values);
    va_end(values);
}

int error_exit_code(enum error_kind kind)
{
    return kinds[kind].exit_code;
}

const char *error_kind_name(enum error_kind kind)
{
    return kinds[kind].name;
}
