#include "jobs/cbmbatch/slurm/resources.h"

#include "common/cluster/name_range.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_DOUBLINGS = 10,
    MOST_NODES = 100000
};

const char *resources_memory_option(const struct words *options)
{
    static const char *const names[] = {"mem", "mem-per-cpu", "mem-per-gpu", NULL};
    const char *const *name = names;
    while (*name && !sbatch_value(options, *name))
        name++;
    return *name;
}

/* A limit of 0 allows no job, and it is for Slurm to say so. */
static uint64_t between(uint64_t amount, uint64_t least, uint64_t most)
{
    return MAX(MIN(amount, most), MAX(least, 1));
}

static void add_gpus(struct words *options, uint64_t gpus)
{
    const char *others = sbatch_value(options, "gres");
    bool has_others = others && *others && strcasecmp(others, "none") != 0;
    if (gpus > 0 && !sbatch_gpu_option(options))
        sbatch_set(options, "--gres=%s%sgpu:%llu", has_others ? others : "", has_others ? "," : "",
                   (unsigned long long)gpus);
    /* sbatch takes this one only with a number of tasks. */
    if (sbatch_value(options, "gpus-per-task") && !sbatch_value(options, "gpus") &&
        !sbatch_value(options, "ntasks-per-node"))
        sbatch_set_default(options, "--ntasks=1");
}

static uint64_t count_in(const struct words *options, const char *name)
{
    const char *value = sbatch_value(options, name);
    return value ? MAX(strtoull(value, NULL, 10), 1) : 1;
}

static void add_cpus(struct words *options, const struct limits *limits, uint64_t cpus)
{
    const char *tres = sbatch_value(options, "tres-per-task");
    uint64_t tasks = MAX(count_in(options, "ntasks"), count_in(options, "ntasks-per-node"));
    if (cpus > 0 && !(tres && strstr(tres, "cpu")))
        sbatch_set_default(options, "--cpus-per-task=%llu",
                           (unsigned long long)between(cpus, limits->least[RESOURCE_CPUS].amount,
                                                       limits->most[RESOURCE_CPUS].amount / tasks));
}

/* What the user has given only ever grows. */
static void double_given(struct words *options, const char *name, uint64_t amount,
                         unsigned doublings, uint64_t most)
{
    uint64_t doubled = MIN(amount << MIN(doublings, MOST_DOUBLINGS), most);
    if (doubled > amount)
        sbatch_set(options, "--%s=%llu", name, (unsigned long long)doubled);
}

static void add_time(struct words *options, const struct limits *limits, struct needs needs)
{
    const char *given = sbatch_value(options, "time"), *least = sbatch_value(options, "time-min");
    uint64_t most =
        MIN(limits->most[RESOURCE_MINUTES].amount,
            limits->most[RESOURCE_CPU_MINUTES].amount / count_in(options, "cpus-per-task"));
    if (given)
        double_given(options, "time", sbatch_parse_minutes(given), needs.time_doublings, most);
    else if (needs.minutes > 0)
        sbatch_set(
            options, "--time=%llu",
            (unsigned long long)between(needs.minutes << MIN(needs.time_doublings, MOST_DOUBLINGS),
                                        least ? sbatch_parse_minutes(least) : 0, most));
}

static void add_memory(struct words *options, const struct limits *limits, struct needs needs)
{
    const char *name = resources_memory_option(options);
    uint64_t most = limits->most[RESOURCE_MEGABYTES].amount;
    if (name && strcmp(name, "mem-per-cpu") == 0)
        most /= count_in(options, "cpus-per-task");
    if (name)
        double_given(options, name, sbatch_parse_megabytes(sbatch_value(options, name)),
                     needs.memory_doublings, most);
    if (name || needs.megabytes == 0 || limits->node_megabytes == 0)
        return;
    /* A node may keep some of its memory for itself, so a first try asks for at most half. */
    uint64_t megabytes = MIN(needs.megabytes, limits->node_megabytes / 2)
                         << MIN(needs.memory_doublings, MOST_DOUBLINGS);
    sbatch_set(
        options, "--mem=%llu",
        (unsigned long long)between(megabytes, limits->least[RESOURCE_MEGABYTES].amount, most));
}

void resources_add(struct words *options, const struct limits *limits, struct needs needs)
{
    add_gpus(options, needs.gpus);
    add_cpus(options, limits, needs.cpus);
    add_time(options, limits, needs);
    add_memory(options, limits, needs);
}

static bool is_among(const struct path_list *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->paths[i], name) == 0)
            return true;
    return false;
}

void resources_avoid_nodes(struct words *options, const struct limits *limits,
                           const struct words *nodes)
{
    if (nodes->count == 0 || sbatch_value(options, "nodelist") || sbatch_value(options, "nodefile"))
        return;
    const char *given = sbatch_value(options, "exclude");
    bool has_given = given && *given, one_is_left = false;
    struct path_list excluded = {0};
    struct words avoided = {0}, option = {0};
    struct error ignored;
    /* With a slash it names a file, to which nothing can be added. */
    bool readable = !has_given || (!strchr(given, '/') &&
                                   name_range_expand(given, MOST_NODES, &excluded, &ignored) == 0);
    for (size_t i = 0; readable && i < limits->nodes.count; i++) {
        const char *node = limits->nodes.items[i];
        if (words_has(nodes, node))
            words_add(&avoided, node);
        else
            one_is_left = one_is_left || !is_among(&excluded, node);
    }
    if (one_is_left && avoided.count > 0) {
        if (has_given)
            words_add(&avoided, given);
        words_add_joined(&option, "--exclude=", &avoided, ',');
    }
    if (option.count > 0)
        sbatch_set(options, "%s", option.items[0]);
    words_free(&option);
    words_free(&avoided);
    path_list_free(&excluded);
}
