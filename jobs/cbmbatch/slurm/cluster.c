#include "jobs/cbmbatch/slurm/cluster.h"

#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/strings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Gives the text after "key = ", or NULL. */
static const char *setting_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " =") : NULL;
}

/* UINT64_MAX if it is missing or UNLIMITED. */
static uint64_t limit_of(const char *text, const char *key)
{
    const char *setting = setting_of(text, key);
    return setting && isdigit((unsigned char)*setting) ? strtoull(setting, NULL, 10) : UINT64_MAX;
}

static bool setting_has(const char *text, const char *key, const char *part)
{
    const char *value = setting_of(text, key);
    return value && memmem(value, strcspn(value, "\n"), part, strlen(part));
}

static bool is_last_plugin(const char *list, const char *name)
{
    if (!list)
        return false;
    const char *end = strchrnul(list, '\n'), *last = end;
    while (last > list && !strchr(",/", last[-1]))
        last--;
    return text_after(last, name) == end;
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
    cluster->largest_array =
        MIN(limit_of(text, "\nMaxArraySize "), limit_of(text, "max_array_tasks="));
    cluster->most_jobs = limit_of(text, "\nMaxJobCount ");
    cluster->megabytes_per_node = limit_of(text, "\nMaxMemPerNode ");
    cluster->megabytes_per_cpu = limit_of(text, "\nMaxMemPerCPU ");
    cluster->enforces_limits = setting_has(text, "\nAccountingStorageEnforce ", "limits");
    cluster->enforces_budgets = setting_has(text, "\nAccountingStorageEnforce ", "safe");
    const char *age = setting_of(text, "\nMinJobAge ");
    cluster->memory_seconds = age ? strtoul(age, NULL, 10) : 0;
    cluster->has_submit_plugin = setting_has(text, "\nJobSubmitPlugins ", "cbm");
    cluster->submit_plugin_is_last = is_last_plugin(setting_of(text, "\nJobSubmitPlugins "), "cbm");
    cluster->runs_prolog_at_allocation = setting_has(text, "\nPrologFlags ", "Alloc");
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
