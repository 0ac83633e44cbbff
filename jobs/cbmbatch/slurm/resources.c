#include "jobs/cbmbatch/slurm/resources.h"

#include "common/cluster/name_range.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_CPUS = 4,
    SMALLEST_REAL_MEGABYTES = 256, /* a node whose memory is not configured has 1 */
    MOST_DOUBLINGS = 10,
    MOST_NODES = 100000
};

static uint64_t at_most(uint64_t number, uint64_t limit)
{
    return limit > 0 && limit < number ? limit : number;
}

uint64_t resources_default_cpus(const struct slurm_partition *partition)
{
    return at_most(DEFAULT_CPUS, partition->cpus);
}

const char *resources_memory_option(const struct words *options)
{
    static const char *const names[] = {"mem", "mem-per-cpu", "mem-per-gpu", NULL};
    const char *const *name = names;
    while (*name && !sbatch_option_value(options, *name))
        name++;
    return *name;
}

static void add_amount(struct words *command, const char *name, uint64_t amount, unsigned doublings,
                       uint64_t limit)
{
    if (amount > 0)
        words_addf(
            command, "--%s=%llu", name,
            (unsigned long long)at_most(amount << at_most(doublings, MOST_DOUBLINGS), limit));
}

void resources_add_options(struct words *command, const struct words *options,
                           const struct slurm_partition *partition, struct needs needs)
{
    const char *time = sbatch_option_value(options, "time");
    if (!time || needs.time_doublings > 0)
        add_amount(command, "time", time ? sbatch_parse_minutes(time) : needs.minutes,
                   needs.time_doublings, partition->minutes);

    const char *memory = resources_memory_option(options);
    if (memory && needs.memory_doublings > 0)
        add_amount(command, memory, sbatch_parse_megabytes(sbatch_option_value(options, memory)),
                   needs.memory_doublings, partition->megabytes);
    if (!memory && partition->megabytes >= SMALLEST_REAL_MEGABYTES)
        add_amount(command, "mem", at_most(needs.megabytes, partition->megabytes / 2),
                   needs.memory_doublings, partition->megabytes);
}

static bool is_among(const struct path_list *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->paths[i], name) == 0)
            return true;
    return false;
}

void resources_avoid_nodes(struct words *command, const struct words *options,
                           const struct slurm_partition *partition, const struct words *nodes)
{
    if (nodes->count == 0 || sbatch_option_value(options, "nodelist"))
        return;
    const char *given = sbatch_option_value(options, "exclude");
    bool has_given = given && *given, one_is_left = false;
    struct path_list excluded = {0};
    struct words avoided = {0};
    struct error ignored;
    /* With a slash it names a file, to which nothing can be added. */
    bool readable = !has_given || (!strchr(given, '/') &&
                                   name_range_expand(given, MOST_NODES, &excluded, &ignored) == 0);
    for (size_t i = 0; readable && i < partition->nodes.count; i++) {
        const char *node = partition->nodes.items[i];
        if (words_has(nodes, node))
            words_add(&avoided, node);
        else
            one_is_left = one_is_left || !is_among(&excluded, node);
    }
    if (one_is_left && avoided.count > 0) {
        if (has_given)
            words_add(&avoided, given);
        words_add_joined(command, "--exclude=", &avoided, ',');
    }
    words_free(&avoided);
    path_list_free(&excluded);
}
