#include "jobs/cbmbatch/slurm/cluster.h"

#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"

#include <stdlib.h>
#include <string.h>

/* Gives the text after "key = ", or NULL. */
static const char *setting_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " =") : NULL;
}

static void lower_to(size_t *limit, const char *setting)
{
    size_t value = setting ? strtoul(setting, NULL, 10) : *limit;
    if (value < *limit)
        *limit = value;
}

static bool setting_has(const char *text, const char *key, const char *part)
{
    const char *value = setting_of(text, key);
    return value && memmem(value, strcspn(value, "\n"), part, strlen(part));
}

int slurm_cluster_read(struct slurm_cluster *cluster, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "show", "config");
    char *text = slurm_ask(&command, error);
    if (!text)
        return -1;
    const char *name = setting_of(text, "\nClusterName ");
    int status = name ? 0 : error_set(error, ERROR_UNAVAILABLE, "scontrol shows no ClusterName");
    label_set(cluster->name, name);
    cluster->name[strcspn(cluster->name, " \n")] = '\0';
    cluster->largest_array = cluster->most_jobs = SIZE_MAX;
    lower_to(&cluster->largest_array, setting_of(text, "\nMaxArraySize "));
    lower_to(&cluster->largest_array, setting_of(text, "max_array_tasks="));
    lower_to(&cluster->most_jobs, setting_of(text, "\nMaxJobCount "));
    const char *age = setting_of(text, "\nMinJobAge ");
    cluster->memory_seconds = age ? strtoul(age, NULL, 10) : 0;
    cluster->has_submit_plugin = setting_has(text, "\nJobSubmitPlugins ", "cbm");
    /* Since release 24.11 there can be several, with an index. */
    cluster->has_prolog =
        setting_has(text, "\nProlog ", "/") || setting_has(text, "\nProlog[", "/");
    cluster->has_epilog =
        setting_has(text, "\nEpilog ", "/") || setting_has(text, "\nEpilog[", "/");
    free(text);
    return status;
}

/* At the limit sbatch would try for minutes before it gives up. Jobs that have just ended count. */
size_t slurm_room(const struct slurm_cluster *cluster, size_t wanted)
{
    size_t reserve = cluster->most_jobs / 10 + 1;
    if (wanted < reserve)
        return wanted;
    struct words command = {0};
    WORDS_ADD(&command, "squeue", "--noheader", "--all", "--array", "--states=all", "--format=%t");
    struct error ignored;
    char *text = slurm_ask(&command, &ignored);
    size_t taken = reserve + (text ? slurm_count_parts(text, '\n') : 0);
    free(text);
    size_t room = cluster->most_jobs > taken ? cluster->most_jobs - taken : 0;
    return wanted < room ? wanted : room;
}

bool slurm_has_job_options(void)
{
    struct words command = {0};
    WORDS_ADD(&command, "sbatch", "--help");
    struct error ignored;
    char *text = slurm_ask(&command, &ignored);
    bool listed = text && strstr(text, "--cbm-dataset");
    free(text);
    return listed;
}

static bool is_listed(const char *name, const char *names)
{
    for (size_t length = strlen(name); names; names = strchr(names, ',')) {
        names += *names == ',';
        if (strncmp(names, name, length) == 0 && strchr(",", names[length]))
            return true;
    }
    return false;
}

static void raise_to(uint64_t *most, const char *text)
{
    uint64_t number = strtoull(text, NULL, 10);
    *most = number > *most ? number : *most;
}

static void take_node(struct slurm_partition *partition, char *line, const char *names,
                      bool only_with_gpus)
{
    enum {
        NAME,
        TIME,
        CPUS,
        MEMORY,
        STATE,
        NODE,
        GRES,
        FIELDS
    };
    char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return;
    char *star = strchr(fields[NAME], '*');
    if (star)
        *star = '\0';
    if (!(names ? is_listed(fields[NAME], names) : star != NULL) ||
        (only_with_gpus && !strstr(fields[GRES], "gpu")))
        return;
    uint64_t minutes = sbatch_parse_minutes(fields[TIME]);
    if (minutes > 0 && (partition->minutes == 0 || minutes < partition->minutes))
        partition->minutes = minutes;
    raise_to(&partition->cpus, fields[CPUS]);
    raise_to(&partition->megabytes, fields[MEMORY]);
    fields[STATE][strcspn(fields[STATE], "~#%+-")] = '\0'; /* a star, for no answer, stays */
    if (is_listed(fields[STATE], "idle,mix,alloc,comp,plnd"))
        words_add(&partition->nodes, fields[NODE]);
}

struct slurm_partition slurm_partition_read(const char *names, bool only_with_gpus)
{
    struct slurm_partition partition = {0};
    struct words command = {0};
    WORDS_ADD(&command, "sinfo", "--noheader", "--all", "--Node", "--format=%P %l %c %m %t %N %G");
    struct error ignored;
    char *text = slurm_ask(&command, &ignored), *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));)
        take_node(&partition, line, names, only_with_gpus);
    free(text);
    return partition;
}
