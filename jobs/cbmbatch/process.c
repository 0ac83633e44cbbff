#include "jobs/cbmbatch/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int process_exit_code(int status)
{
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void process_become(const struct words *command, int out, int err)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
        dup2(err, STDERR_FILENO) >= 0)
        execvp(command->items[0], command->items);
    dprintf(err, "cannot run %s: %s\n", command->items[0], strerror(errno));
    _exit(EXIT_NOT_STARTED);
}

static char *contents_of(int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (text && pread(descriptor, text, (size_t)size, 0) != size) {
        free(text);
        return NULL;
    }
    while (text && size > 0 && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text;
}

static void unset_variables(const char *const *prefixes)
{
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        const char *const *prefix = prefixes;
        while (*prefix && strncmp(*variable, *prefix, strlen(*prefix)) != 0)
            prefix++;
        if (!*prefix)
            *kept++ = *variable;
    }
    *kept = NULL;
}

static int run_into(const char *const *prefixes, const struct words *command, unsigned seconds,
                    int out, int err)
{
    pid_t child = fork();
    if (child == 0) {
        /* The alarm outlasts the exec, and holds even if this process is killed meanwhile. */
        signal(SIGALRM, SIG_DFL);
        alarm(seconds);
        unset_variables(prefixes);
        process_become(command, out, err);
    }
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return -1;
    return process_exit_code(status);
}

int process_run(const struct words *command, unsigned seconds, struct process_output *output,
                struct error *error)
{
    return process_run_without((const char *const[]){NULL}, command, seconds, output, error);
}

int process_run_without(const char *const *prefixes, const struct words *command, unsigned seconds,
                        struct process_output *output, struct error *error)
{
    *output = (struct process_output){0};
    if (command->failed)
        return error_no_memory(error);
    const char *name = command->items[0];
    int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC), status = 0;
    if (out < 0 || err < 0 ||
        (output->exit_code = run_into(prefixes, command, seconds, out, err)) < 0 ||
        !(output->out = contents_of(out)) || !(output->err = contents_of(err)))
        status = error_errno(error, ERROR_UNAVAILABLE, "cannot run %s", name);
    else if (output->exit_code == EXIT_NOT_STARTED)
        status = error_set(error, ERROR_UNAVAILABLE, "%s", output->err);
    else if (output->exit_code == EXIT_SIGNAL_BASE + SIGALRM)
        status = error_set(error, ERROR_TRY_AGAIN, "%s did not finish within %u s%s%s", name,
                           seconds, *output->err ? ": " : "", output->err);
    if (out >= 0)
        close(out);
    if (err >= 0)
        close(err);
    return status;
}

int process_run_attached(const struct words *command, struct error *error)
{
    if (command->failed)
        return error_no_memory(error);
    fflush(stdout);
    int exit_code = run_into((const char *const[]){NULL}, command, 0, STDOUT_FILENO, STDERR_FILENO);
    return exit_code < 0 ? error_errno(error, ERROR_UNAVAILABLE, "cannot run %s", command->items[0])
                         : exit_code;
}

void process_output_free(struct process_output *output)
{
    free(output->out);
    free(output->err);
    *output = (struct process_output){0};
}
