#include "jobs/cbmbatch/slurm/slurm.h"

#include "jobs/cbmbatch/process.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUERY_SECONDS = 60,
    JOBS_PER_SCANCEL = 2000
};

/* A user's default filters, such as SQUEUE_PARTITION, would hide jobs that are alive. And a job
 * that is submitted from inside another must inherit neither its plugin options nor what describes
 * it and its resources. */
static const char *const unwanted_variables[] = {"SQUEUE_",
                                                 "SCANCEL_",
                                                 "SCONTROL_",
                                                 "SINFO_",
                                                 "_SLURM_SPANK_OPTION_cbm_",
                                                 "SLURM_SPANK_",
                                                 "SLURM_RESTART_COUNT=",
                                                 "SLURM_ARRAY_",
                                                 "SLURM_MEM_PER_",
                                                 "SLURM_CPUS_PER_TASK=",
                                                 "SLURM_TRES_PER_TASK=",
                                                 "SLURM_JOB_GPUS=",
                                                 "SLURM_STEP_GPUS=",
                                                 "SLURM_GPUS_ON_NODE=",
                                                 "SLURM_SHARDS_ON_NODE=",
                                                 "CBM_DATASET",
                                                 "CBM_BACKEND=",
                                                 "CBM_GPUS=",
                                                 "CBM_SHM_DIR=",
                                                 "CBM_INIT=",
                                                 "CBM_LICENSES=",
                                                 "CBM_NEIGHBOUR_LICENSES=",
                                                 NULL};

static int run(const struct words *command, unsigned seconds, struct process_output *output,
               struct error *error)
{
    if (process_run_without(unwanted_variables, command, seconds, output, error) < 0)
        return -1;
    if (output->exit_code == 0)
        return 0;
    return error_set(error, ERROR_UNAVAILABLE, "%s failed: %s", command->items[0],
                     *output->err ? output->err : output->out);
}

char *slurm_ask(struct words *command, struct error *error)
{
    struct process_output output;
    char *text = NULL;
    if (run(command, QUERY_SECONDS, &output, error) == 0) {
        text = output.out;
        output.out = NULL;
    }
    process_output_free(&output);
    words_free(command);
    return text;
}

int slurm_try(const struct words *command, struct error *error)
{
    struct process_output output;
    int status = run(command, QUERY_SECONDS, &output, error);
    process_output_free(&output);
    return status;
}

bool slurm_parse_number(const char *text, int64_t *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end;
}

size_t slurm_count_parts(const char *text, char separator)
{
    size_t parts = *text != '\0';
    for (; (text = strchr(text, separator)); text++)
        parts++;
    return parts;
}

enum slurm_refusal slurm_refusal_of(const struct error *error)
{
    /* Slurm names the limit on a line of its own, and then says the same for every limit. */
    const char *text = error->message;
    bool names_another = strstr(text, "error: QOS") || strstr(text, "error: Assoc");
    if (error->kind == ERROR_TOO_LARGE || strstr(text, "SubmitJob") ||
        (strstr(text, "job submit limit") && !names_another))
        return REFUSAL_LIMIT;
    static const char *const passing[] = {"Unable to contact", "timed out",    "temporarily",
                                          "Zero Bytes",        "standby mode", "Connection re",
                                          "database"};
    for (size_t i = 0; i < sizeof passing / sizeof *passing; i++)
        if (strstr(text, passing[i]))
            return REFUSAL_PASSING;
    return error->kind == ERROR_UNAVAILABLE ? REFUSAL_FINAL : REFUSAL_PASSING;
}

int slurm_reschedule(int64_t job_id, const struct words *after_jobs, int seconds,
                     struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "update");
    words_addf(&command, "JobId=%lld", (long long)job_id);
    words_addf(&command, "StartTime=now+%d", seconds);
    words_add_joined(&command,
                     after_jobs->count ? "Dependency=afterany:" : "Dependency=", after_jobs, ':');
    int status = slurm_try(&command, error);
    words_free(&command);
    return status;
}

int slurm_submit(const struct words *command, unsigned seconds, int64_t *job_id, char **remarks,
                 struct error *error)
{
    struct process_output output;
    *remarks = NULL;
    int status = run(command, seconds, &output, error);
    if (status == 0) {
        /* A site's wrapper may print lines of its own first. */
        char *line = strrchr(output.out, '\n');
        line = line ? line + 1 : output.out;
        line[strcspn(line, ";")] = '\0';
        if (!slurm_parse_number(line, job_id))
            status = error_set(error, ERROR_UNAVAILABLE, "sbatch gave no job id: %s", output.out);
        *remarks = output.err;
        output.err = NULL;
    }
    process_output_free(&output);
    return status;
}

int slurm_cancel_job(int64_t job_id, struct error *error)
{
    struct words job = {0};
    words_addf(&job, "%lld", (long long)job_id);
    int status = slurm_cancel(&job, error);
    words_free(&job);
    return status;
}

int slurm_cancel(const struct words *jobs, struct error *error)
{
    if (jobs->failed)
        return error_no_memory(error);
    for (size_t next = 0; next < jobs->count;) {
        struct words command = {0};
        WORDS_ADD(&command, "scancel", "--quiet");
        for (size_t i = 0; i < JOBS_PER_SCANCEL && next < jobs->count; i++)
            words_add(&command, jobs->items[next++]);
        int status = slurm_try(&command, error);
        words_free(&command);
        if (status < 0)
            return -1;
    }
    return 0;
}
