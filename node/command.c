#include "node/command.h"

#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    QUOTED_BYTES = 400
};

static bool become_user(uid_t uid, gid_t gid)
{
    if (geteuid() != 0)
        return geteuid() == uid || (errno = EPERM, false);
    const struct passwd *user = getpwuid(uid);
    return (user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) == 0 &&
           setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0;
}

/* Runs in the child. */
static bool isolate(const void *context)
{
    static char *environment[] = {
        (char *)"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", NULL, NULL};
    const struct site_command *command = context;
    const char *slurm_conf = getenv("SLURM_CONF");
    if (slurm_conf && asprintf(&environment[1], "SLURM_CONF=%s", slurm_conf) < 0)
        environment[1] = NULL;
    environ = environment;

    int first_unused = STDERR_FILENO + 1;
    if (command->locks) {
        dup2(*command->locks, first_unused);
        fcntl(first_unused++, F_SETFD, 0);
    }
    closefrom(first_unused);
    return chdir("/") == 0 && (!command->as_user || become_user(command->uid, command->gid));
}

static int describe_failure(const struct site_command *command, const struct process_output *output,
                            struct error *error)
{
    size_t length = strlen(output->out);
    const char *tail = output->out + (length > QUOTED_BYTES ? length - QUOTED_BYTES : 0);
    char end[64];
    if (output->timed_out)
        snprintf(end, sizeof end, "did not end within %d s", command->seconds);
    else if (output->signal)
        snprintf(end, sizeof end, "was killed by signal %d", output->signal);
    else
        snprintf(end, sizeof end, "failed with exit code %d", output->exit_code);
    return error_set(error, ERROR_UNAVAILABLE, "%s %s%s%s", command->words[0], end,
                     *tail ? ": " : "", tail);
}

int command_run(const struct site_command *command, struct error *error)
{
    const struct process_spec spec = {
        .words = command->words,
        /* A deadline that has passed must not read as no limit. */
        .seconds = command->seconds > 0 ? (unsigned)command->seconds : 1,
        .has_own_group = true,
        .dies_with_parent = true,
        .merges_output = true,
        .prepare = isolate,
        .context = command,
    };
    struct process_output output;
    int status = process_collect(&spec, &output, error);
    if (status == 0 && (output.timed_out || output.exit_code != 0))
        status = describe_failure(command, &output, error);
    process_output_free(&output);
    return status;
}
