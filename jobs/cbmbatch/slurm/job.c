#include "jobs/cbmbatch/slurm/job.h"

#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/strings.h"

#include <stdlib.h>
#include <string.h>

/* Parts of the reasons for which Slurm never starts a job, whatever else ends. */
static const char *const final_reasons[] = {"PerJob",
                                            "PerNode",
                                            "QOSMin",
                                            "PartitionTimeLimit",
                                            "MaxMemPerLimit",
                                            "NotAllowed",
                                            "PartitionConfig",
                                            "BadConstraints",
                                            "DependencyNeverSatisfied",
                                            "PartitionNodeLimit",
                                            "permitted",
                                            NULL};
/* These are final only if the job alone is beyond the limit. */
static const char *const shared_limits[] = {"Cpu",       "CPU",     "Mem",  "GRES", "Jobs",
                                            "NodeLimit", "Billing", "Wall", NULL};

bool job_reason_may_be_final(const char *reason)
{
    return text_has_any(reason, final_reasons) || text_has_any(reason, shared_limits);
}

void job_free(struct job *job)
{
    words_free(&job->options);
    words_free(&job->script);
    words_free(&job->limits.nodes);
}

void job_read_limits(struct job *job, struct slurm_site *site, bool needs_gpus)
{
    const struct words *options = &job->options;
    limits_read(&job->limits, site,
                (struct job_place){sbatch_value(options, "partition"),
                                   sbatch_value(options, "account"), sbatch_value(options, "qos"),
                                   needs_gpus || sbatch_gpu_option(options)});
}

void job_add_resources(struct job *job, struct needs needs)
{
    bool was_given = resources_memory_option(&job->options);
    resources_add(&job->options, &job->limits, needs);
    job->memory_is_ours = !was_given && resources_memory_option(&job->options);
}

static struct words command_of(const struct job *job, bool only_test)
{
    struct words command = {.failed = job->options.failed || job->script.failed};
    WORDS_ADD(&command, "sbatch", only_test ? "--test-only" : "--parsable");
    words_add_all(&command, (const char *const *)job->options.items);
    if (only_test)
        words_add(&command, "--wrap=true");
    else
        words_add_all(&command, (const char *const *)job->script.items);
    return command;
}

char *job_command_line(const struct job *job)
{
    struct words command = command_of(job, false);
    char *line = words_for_shell(&command);
    words_free(&command);
    return line;
}

static int call_sbatch(const struct job *job, int64_t *job_id, char **remarks, struct error *error)
{
    struct words command = command_of(job, !job_id);
    int status = slurm_submit(&command, job_id, remarks, error);
    words_free(&command);
    return status;
}

/* Some sites refuse --mem, and take memory only per CPU. Without `job_id` it only tests. */
static int offer(struct job *job, int64_t *job_id, char **remarks, struct error *error)
{
    if (call_sbatch(job, job_id, remarks, error) == 0)
        return 0;
    if (slurm_refusal_of(error) == REFUSAL_FULL && job->limits.most[RESOURCE_JOBS].amount == 0)
        error->kind = ERROR_UNAVAILABLE;
    if (slurm_refusal_of(error) != REFUSAL_FINAL)
        return -1;
    const char *cpus = sbatch_value(&job->options, "cpus-per-task");
    uint64_t count = cpus ? strtoull(cpus, NULL, 10) : 0;
    if (job->memory_is_ours && count > 0) {
        unsigned long long megabytes = sbatch_parse_megabytes(sbatch_value(&job->options, "mem"));
        struct error second;
        sbatch_set(&job->options, "--mem-per-cpu=%llu", megabytes > count ? megabytes / count : 1);
        int status = call_sbatch(job, job_id, remarks, &second);
        if (status == 0 || slurm_refusal_of(&second) != REFUSAL_FINAL) {
            job->memory_is_ours = false;
            if (status < 0)
                *error = second;
            return status;
        }
        sbatch_set(&job->options, "--mem=%llu", megabytes);
    }
    struct error beyond;
    if (job_check_options(job, &beyond) < 0)
        return error_remedy(error, "%s; %s", beyond.message, beyond.remedy);
    return error_remedy(error, "check the options after --; the limits there are: %s",
                        limits_describe(&job->limits).text);
}

static const char *value_or_empty(const struct job *job, const char *name)
{
    const char *value = sbatch_value(&job->options, name);
    return value ? value : "";
}

int job_check_options(const struct job *job, struct error *error)
{
    const uint64_t amounts[RESOURCE_COUNT] = {
        [RESOURCE_MINUTES] = sbatch_parse_minutes(value_or_empty(job, "time")),
        [RESOURCE_CPUS] = strtoull(value_or_empty(job, "cpus-per-task"), NULL, 10),
        [RESOURCE_MEGABYTES] = sbatch_parse_megabytes(value_or_empty(job, "mem")),
        [RESOURCE_GPUS] =
            sbatch_gpu_option(&job->options) ? job->limits.least[RESOURCE_GPUS].amount : 0,
        [RESOURCE_RUNNING_JOBS] = 1};
    return limits_check(&job->limits, amounts, error);
}

int job_test(struct job *job, struct error *error)
{
    return offer(job, NULL, NULL, error);
}

int job_submit(struct job *job, struct slurm_site *site, int64_t *job_id, char **remarks,
               struct error *error)
{
    if (offer(job, job_id, remarks, error) < 0)
        return -1;
    if (job_check_waiting(site, *job_id, error) == 0)
        return 0;
    struct error ignored;
    slurm_cancel_job(*job_id, &ignored);
    return -1;
}

/* What a job asks for, from the text of scontrol. The limits of a node say nothing of a job that
 * may spread over several. */
static void read_amounts(const char *text, uint64_t amounts[RESOURCE_COUNT])
{
    const struct slurm_value tres = slurm_value_of(text, "TRES=");
    bool fits_a_node = strcmp(slurm_value_of(text, " NumTasks=").text, "1") == 0;
    for (enum resource i = RESOURCE_CPUS; i <= RESOURCE_GPUS; i++) {
        uint64_t amount = limits_parse_tres(tres.text, i);
        amounts[i] = amount != NO_LIMIT && (fits_a_node || i > RESOURCE_MEGABYTES) ? amount : 0;
    }
    uint64_t least_minutes = sbatch_parse_minutes(slurm_value_of(text, " TimeMin=").text);
    amounts[RESOURCE_MINUTES] =
        least_minutes ? least_minutes
                      : sbatch_parse_minutes(slurm_value_of(text, " TimeLimit=").text);
    amounts[RESOURCE_CPU_MINUTES] = amounts[RESOURCE_MINUTES] * amounts[RESOURCE_CPUS];
    amounts[RESOURCE_JOBS] = 0;
    amounts[RESOURCE_RUNNING_JOBS] = 1;
}

/* `reason` is "" where it may be about another of the job's partitions. */
static int check_in_partition(struct slurm_site *site, const char *text, const char *partition,
                              const char *reason, struct error *error)
{
    uint64_t amounts[RESOURCE_COUNT];
    read_amounts(text, amounts);
    const struct slurm_value account = slurm_value_of(text, " Account="),
                             qos = slurm_value_of(text, " QOS=");
    struct limits limits;
    limits_read(&limits, site,
                (struct job_place){partition, account.text, qos.text, amounts[RESOURCE_GPUS] > 0});
    int status = limits_check(&limits, amounts, error);
    /* A new job in a partition that is down also has the reason PartitionConfig. */
    if (status == 0 && limits.partition_is_up && text_has_any(reason, final_reasons)) {
        error_set(error, ERROR_UNAVAILABLE, "Slurm gives the reason %s", reason);
        status = error_remedy(error, "give other options after --; the limits there are: %s",
                              limits_describe(&limits).text);
    }
    words_free(&limits.nodes);
    return status;
}

int job_check_waiting(struct slurm_site *site, int64_t job_id, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "--oneliner", "show", "job");
    words_addf(&command, "%lld", (long long)job_id);
    struct error ignored;
    char *text = slurm_ask(&command, &ignored), *rest = text;
    const char *line;
    while ((line = strsep(&rest, "\n")) && !strstr(line, " JobState=PENDING "))
        continue;
    /* What comes before this has the job's name, which may hold anything. */
    line = line ? strstr(line, " UserId=") : NULL;
    struct slurm_value partitions = slurm_value_of(line ? line : "", " Partition=");
    struct slurm_value reason =
        slurm_value_of(line && !strchr(partitions.text, ',') ? line : "", " Reason=");
    int status = 0;
    char *names = line ? partitions.text : NULL;
    for (const char *name; (name = strsep(&names, ","));)
        if ((status = check_in_partition(site, line, name, reason.text, error)) == 0)
            break;
    free(text);
    return status < 0 ? error_prefix(error, "job %lld can never start", (long long)job_id) : 0;
}
