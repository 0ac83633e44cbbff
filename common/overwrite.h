/* The one rule for what an output may replace, so that a slip such as "-o *.tsa" costs no data.
 *
 * A command replaces an empty file, and a file of the kind that it makes itself. Any other needs
 * --force. Nothing replaces a read-only file, an input, or another output of the same command. */
#ifndef CBM_COMMON_OVERWRITE_H
#define CBM_COMMON_OVERWRITE_H

#include "common/arguments.h"

/* A row for the option table of a command that writes files. */
#define FORCE_OPTION                                                                               \
    {                                                                                              \
        "force", NULL, "let an output replace a file that this command did not make", 0            \
    }

/* A file that stands where an output belongs. */
struct old_file {
    const char *path;
    struct error *error; /* for whoever opens it to learn its kind */
    size_t size;         /* of `head` */
    char head[4097];     /* its first bytes, and a NUL */
};

bool old_file_starts_with(const struct old_file *file, const char *text);
/* Looks at the head only. */
bool old_file_contains(const struct old_file *file, const char *text);

struct file_use {
    const char *path; /* may be NULL */
    const char *role; /* such as "the summary" */
    /* Whether the command makes such files for this role. NULL for an input. */
    bool (*is_own)(const struct old_file *file);
};

/* Call it before any work, with the command's arguments. It knows a file under any spelling of its
 * path, also before it exists. Pipes, devices and "-" replace nothing, and may be shared. */
int overwrite_check(const struct file_use *uses, size_t count, const struct arguments *arguments,
                    struct error *error);

/* The same for a command that also reads a list of inputs. */
int overwrite_check_with_inputs(const struct file_use *uses, size_t count,
                                const char *const *inputs, size_t input_count,
                                const struct arguments *arguments, struct error *error);

#endif
