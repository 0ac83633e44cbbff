/* An error travels to the caller as text. Only `main` prints it and turns it into an exit code. */
#ifndef CBM_COMMON_ERROR_H
#define CBM_COMMON_ERROR_H

/* Each kind has an exit code and a name, which programs may rely on: see the table in error.c. */
enum error_kind {
    ERROR_USAGE,
    ERROR_TRUNCATED,
    ERROR_DAMAGED,
    ERROR_FOREIGN,
    ERROR_NOTHING_USABLE,
    ERROR_DATA_LOST,
    ERROR_TOO_LARGE,
    ERROR_MISSING_INPUT,
    ERROR_READ,
    ERROR_UNAVAILABLE,
    ERROR_INTERNAL,
    ERROR_MEMORY,
    ERROR_CANNOT_CREATE,
    ERROR_DISK_FULL,
    ERROR_WRITE,
    ERROR_INTERRUPTED,
    ERROR_TRY_AGAIN,
    ERROR_CONFIGURATION,
    ERROR_KIND_COUNT
};

struct error {
    enum error_kind kind;
    char message[5120]; /* file, place and cause; room for the longest path */
    char remedy[1024];  /* may be empty */
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void error_write(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void error_write_errno(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
void error_write_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_write_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Lets compilers and analysers see the -1, which they cannot through a variadic function. */
static inline int error_result(void)
{
    return -1;
}

/* All of these give -1, so that a function can end with `return error_set(...)`. */

/* (error, kind, format, ...) Starts a new error, without a remedy. */
#define error_set(...) (error_write(__VA_ARGS__), error_result())
/* (error, kind, format, ...) Also appends the text of errno. No space makes ERROR_DISK_FULL, and no
 * memory ERROR_MEMORY. */
#define error_errno(...) (error_write_errno(__VA_ARGS__), error_result())
/* (error, format, ...) Puts "text: " before the message. */
#define error_prefix(...) (error_write_prefix(__VA_ARGS__), error_result())
/* (error, format, ...) Says what the user can do about it. */
#define error_remedy(...) (error_write_remedy(__VA_ARGS__), error_result())
#define error_no_memory(error) error_set(error, ERROR_MEMORY, "out of memory")

int error_exit_code(enum error_kind kind);
const char *error_kind_name(enum error_kind kind);

#endif
