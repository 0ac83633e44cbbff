/* What cbmbatch licenses asks Slurm, and writes for it. */
#include "jobs/cbmbatch/commands/licenses.h"

#include "common/cluster/board_set.h"
#include "common/program.h"
#include "common/text.h"
#include "jobs/cbmbatch/slurm/cluster.h"
#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/strings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct counted_licenses {
    struct license at[2];
};

static struct counted_licenses count_licenses(const struct inventory *inventory)
{
    struct counted_licenses counted = {{{.name = SLOT_LICENSE}, {.name = GPU_LICENSE}}};
    for (size_t i = 0; i < inventory->node_count; i++) {
        counted.at[0].count += (unsigned)inventory->nodes[i].slots;
        counted.at[1].count += (unsigned)inventory->nodes[i].gpus;
    }
    return counted;
}

void licenses_print_line(const struct inventory *inventory)
{
    struct counted_licenses counted = count_licenses(inventory);
    size_t printed = 0;
    fputs("Licenses=", stdout);
    for (size_t i = 0; i < 2; i++)
        if (counted.at[i].count > 0)
            printf("%s%s:%lu", printed++ ? "," : "", counted.at[i].name, counted.at[i].count);
    for (size_t i = 0; i < inventory->board_count; i++)
        printf("%s%s:1", printed++ ? "," : "", inventory->boards[i].entry.name);
    putchar('\n');
}

/* Returns the command's output for the caller to free, or NULL. */
static char *ask(const char *const *list, struct error *error)
{
    struct words command = {0};
    words_add_all(&command, list);
    return slurm_ask(&command, error);
}
#define ASK(error, ...) ask((const char *const[]){__VA_ARGS__, NULL}, error)

static void set_holder(struct device *device, uint64_t job, const char *user)
{
    if (device) {
        device->holding = HELD;
        device->job = job;
        snprintf(device->user, sizeof device->user, "%.*s", (int)strcspn(user, " \n"), user);
    }
}

/* Reads what follows "Nodes=" in "Nodes=node[1-2] CPU_IDs=0 Mem=1024 GRES=gpu:a100:2(IDX:0,3)". */
static void take_gpus(struct devices *devices, char *line, uint64_t job, const char *user)
{
    struct path_list hosts = {0};
    struct error ignored;
    name_range_expand(strsep(&line, " "), MOST_NODES, &hosts, &ignored);
    for (const char *gres = line ? strstr(line, "GRES=") : NULL;
         gres && (gres = strstr(gres + 1, "gpu"));) {
        const char *list = gres + strcspn(gres, "(,");
        if (!strchr("=,", gres[-1]) || !strchr(":(", gres[3]) || strncmp(list, "(IDX:", 5) != 0)
            continue;
        char pattern[256];
        struct path_list indices = {0};
        snprintf(pattern, sizeof pattern, "[%.*s]", (int)strcspn(list + 5, ")"), list + 5);
        name_range_expand(pattern, MOST_GPUS_PER_NODE, &indices, &ignored);
        for (size_t i = 0; i < hosts.count * indices.count; i++) {
            unsigned index = (unsigned)strtoul(indices.paths[i % indices.count], NULL, 10);
            struct gpu_name name = inventory_gpu_name(hosts.paths[i / indices.count], index);
            set_holder(devices_find(devices, name.text), job, user);
        }
        path_list_free(&indices);
    }
    path_list_free(&hosts);
}

static const char *after(const char *line, const char *key)
{
    return text_after(line + strspn(line, " "), key);
}

/* In squeue's lines, each of which starts with "JOB USER ". NULL if the job is not among them. */
static const char *user_of(const char *running, uint64_t job)
{
    for (char *end; running; running = strchr(running, '\n')) {
        running += *running == '\n';
        if (strtoull(running, &end, 10) == job && *end == ' ')
            return end + 1;
    }
    return NULL;
}

/* No other command tells which GPUs a job has. A job's name can imitate its lines, so only squeue
 * is believed about what runs, and whose it is. */
static int find_gpu_holders(struct devices *devices, const char *running, struct error *error)
{
    char *text = ASK(error, "scontrol", "--all", "--details", "show", "job"), *rest = text;
    if (!text)
        return -1;
    uint64_t job = 0;
    const char *user, *value;
    for (char *line; (line = strsep(&rest, "\n"));)
        if ((value = after(line, "JobId=")))
            job = strtoull(value, NULL, 10);
        else if (after(line, "Nodes=") && strstr(line, "(IDX:") && (user = user_of(running, job)))
            take_gpus(devices, strchr(line, '=') + 1, job, user);
    free(text);
    return 0;
}

static void take_boards(struct devices *devices, char *line)
{
    const char *job = strsep(&line, " "), *user = strsep(&line, " ");
    struct board_set boards = {0};
    board_set_add_licenses(&boards, devices->inventory, line);
    for (size_t i = 0; i < devices->inventory->board_count; i++)
        if (boards.has[i])
            set_holder(&devices->items[i], strtoull(job, NULL, 10), user);
}

static bool differs(const char *what, const char *name, long in_slurm, unsigned long in_inventory)
{
    if (in_slurm < 0)
        program_say("Slurm has no %s %s", what, name);
    else if ((unsigned long)in_slurm != in_inventory)
        program_say("%s %s: %ld%s in Slurm, but %lu in the inventory", what, name, in_slurm,
                    strcmp(what, "node") == 0 ? " GPUs" : "", in_inventory);
    return in_slurm < 0 || (unsigned long)in_slurm != in_inventory;
}

/* Slurm counts in 32 bits, so sums of these cannot overflow. */
static long count_in(const char *text)
{
    unsigned long count = strtoul(text, NULL, 10);
    return (long)(count < UINT32_MAX ? count : UINT32_MAX);
}

static int read_licenses(const struct inventory *inventory, const char *key, long *totals,
                         struct error *error)
{
    struct counted_licenses counted = count_licenses(inventory);
    char *text = ASK(error, "scontrol", "--oneliner", "show", "licenses");
    if (!text)
        return -1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *name = after(strsep(&line, " "), "LicenseName=");
        const char *total = name && line ? strstr(line, key) : NULL;
        total = total ? total + strlen(key) : NULL;
        const struct board *board = total ? inventory_find_board(inventory, name) : NULL;
        if (board && strcmp(board->entry.name, name) == 0)
            totals[board - inventory->boards] = count_in(total) + 1;
        for (size_t i = 0; total && i < 2; i++)
            if (strcmp(counted.at[i].name, name) == 0)
                totals[inventory->board_count + i] = count_in(total) + 1;
    }
    free(text);
    return 0;
}

/* In a list such as "gpu:a100:2(S:0,1),scratch:10G". */
static long count_gpus(char *list)
{
    long gpus = 0;
    for (char *entry; (entry = strsep(&list, ","));) {
        entry[strcspn(entry, "(")] = '\0';
        if (after(entry, "gpu:"))
            gpus += count_in(strrchr(entry, ':') + 1);
    }
    return gpus;
}

static int read_nodes(const struct inventory *inventory, const char *format, long *totals,
                      struct error *error)
{
    char *text = ASK(error, "sinfo", "--noheader", "--all", "--Node", format);
    if (!text)
        return -1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const struct inventory_node *node = inventory_find_node(inventory, strsep(&line, " "));
        if (node)
            totals[node - inventory->nodes] = count_gpus(line) + 1;
    }
    free(text);
    return 0;
}

/* Returns Slurm's count plus one, or 0 for what it lacks: for each board, then the counted
 * licences, then each node's GPUs. `key` is that of scontrol's count, and `format` is for sinfo. */
static long *read_counts(const struct inventory *inventory, const char *key, const char *format,
                         struct error *error)
{
    long *counts = calloc(inventory->board_count + 2 + inventory->node_count, sizeof *counts);
    if (!counts)
        (void)error_no_memory(error);
    else if (read_licenses(inventory, key, counts, error) == 0 &&
             read_nodes(inventory, format, counts + inventory->board_count + 2, error) == 0)
        return counts;
    free(counts);
    return NULL;
}

static size_t say_differences(const struct inventory *inventory,
                              const struct counted_licenses *counted, const long *totals)
{
    size_t count = 0;
    for (size_t i = 0; i < inventory->board_count; i++)
        count += differs("licence", inventory->boards[i].entry.name, *totals++ - 1, 1);
    for (size_t i = 0; i < 2; i++, totals++)
        if (*totals > 0 || counted->at[i].count > 0)
            count += differs("licence", counted->at[i].name, *totals - 1, counted->at[i].count);
    for (size_t i = 0; i < inventory->node_count; i++)
        count += differs("node", inventory->nodes[i].entry.name, *totals++ - 1,
                         (unsigned)inventory->nodes[i].gpus);
    return count;
}

/* With either of these wrong, a job could have its boards before the prolog has prepared them. */
static int check_settings(struct error *error)
{
    struct slurm_cluster cluster;
    if (slurm_cluster_read(&cluster, error) < 0)
        return -1;
    if (!cluster.submit_plugin_is_last)
        error_set(error, ERROR_CONFIGURATION, "JobSubmitPlugins does not end with cbm");
    else if (!cluster.runs_prolog_at_allocation)
        error_set(error, ERROR_CONFIGURATION, "PrologFlags lacks Alloc");
    else
        return 0;
    return error_remedy(error, "docs/administration.md has the lines for slurm.conf");
}

int licenses_check_slurm(const struct inventory *inventory, struct error *error)
{
    struct counted_licenses counted = count_licenses(inventory);
    long *totals = read_counts(inventory, "Total=", "--format=%N %G", error);
    if (!totals)
        return -1;
    size_t count = say_differences(inventory, &counted, totals);
    free(totals);
    if (count > 0) {
        error_set(error, ERROR_CONFIGURATION, "%zu difference%s between Slurm and the inventory",
                  count, text_plural(count));
        return error_remedy(error, "put the line of 'cbmbatch licenses --generate' into "
                                   "slurm.conf, and run 'scontrol reconfigure'");
    }
    program_say("Slurm's licences, nodes and GPUs match the inventory");
    return check_settings(error);
}

/* With PrivateData=jobs Slurm hides the jobs of others, but still counts what they use. */
static int find_hidden_holders(struct devices *devices, struct error *error)
{
    const struct inventory *inventory = devices->inventory;
    long *used = read_counts(inventory, "Used=", "--Format=NodeList: ,GresUsed:", error);
    if (!used)
        return -1;
    for (size_t i = 0; i < inventory->board_count; i++)
        if (used[i] > 1)
            devices->items[i].holding = HELD;
    for (size_t i = 0; i < inventory->node_count; i++) {
        struct device *gpus = devices->items + devices->first_gpu[i];
        long count = inventory->nodes[i].gpus, in_use = used[inventory->board_count + 2 + i] - 1;
        long shown = 0;
        for (long k = 0; k < count; k++)
            shown += gpus[k].holding == HELD;
        for (long k = 0; in_use > shown && k < count; k++)
            if (gpus[k].holding == FREE)
                gpus[k].holding = in_use < count ? PERHAPS_HELD : HELD;
    }
    free(used);
    return 0;
}

int licenses_find_holders(struct devices *devices, struct error *error)
{
    char *running = ASK(error, "squeue", "--noheader", "--all", "--states=RUNNING,SUSPENDED",
                        "--format=%A %u %W");
    if (!running)
        return -1;
    bool has_gpus = devices->count > devices->inventory->board_count;
    int status = has_gpus ? find_gpu_holders(devices, running, error) : 0;
    for (char *rest = running, *line; (line = strsep(&rest, "\n"));)
        take_boards(devices, line);
    free(running);
    return status == 0 ? find_hidden_holders(devices, error) : -1;
}
