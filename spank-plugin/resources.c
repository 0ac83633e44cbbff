#include "spank-plugin/resources.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NODE_LIST = 65536
};

int job_text_set(char **text, struct error *error, const char *format, ...)
{
    char *fresh = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&fresh, format, values);
    va_end(values);
    if (length < 0)
        return error_no_memory(error);
    slurm_xfree((void **)text);
    *text = slurm_xstrdup(fresh);
    free(fresh);
    return 0;
}

static int append(char **list, const char *entry, struct error *error)
{
    bool has_entries = *list && **list;
    return job_text_set(list, error, "%s%s%s", has_entries ? *list : "", has_entries ? "," : "",
                        entry);
}

/* The GPUs in a list such as "gres:gpu:a100:2,gres:scratch:10G". */
struct gpu_entries {
    unsigned long gpus;
    size_t count;
    const char *name_end, *end; /* of the last one; its count lies between the two */
};

static struct gpu_entries find_gpus(const char *list)
{
    struct gpu_entries found = {0};
    for (const char *at = list, *end; at && *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ',');
        if (strncmp(at, "gres:", 5) == 0 || strncmp(at, "gres/", 5) == 0)
            at += 5;
        if (strncmp(at, "gpu", 3) != 0 || !strchr(":=,", at[3]))
            continue;
        const char *digits = end;
        while (digits[-1] >= '0' && digits[-1] <= '9')
            digits--;
        bool has_count = digits < end && strchr(":=", digits[-1]);
        unsigned long gpus = has_count ? strtoul(digits, NULL, 10) : 1;
        found.gpus += gpus < INT32_MAX ? gpus : INT32_MAX;
        found.count++;
        found.name_end = has_count ? digits - 1 : end;
        found.end = end;
    }
    return found;
}

int resources_add_gpus(job_desc_msg_t *job, struct plan *plan, struct error *error)
{
    struct gpu_entries given = find_gpus(job->tres_per_node);
    unsigned long otherwise = find_gpus(job->tres_per_job).gpus;
    if (!otherwise)
        otherwise = find_gpus(job->tres_per_task).gpus + find_gpus(job->tres_per_socket).gpus;
    if (plan->gpus <= given.gpus || plan->gpus <= otherwise) {
        plan->gpus = given.gpus > otherwise ? given.gpus : otherwise;
        return 0;
    }
    if (otherwise || given.count > 1) {
        error_set(error, ERROR_USAGE, "--cbm-gpus=%lu contradicts the job's other GPU options",
                  plan->gpus);
        return error_remedy(error, "ask for the GPUs in one way");
    }
    char *list = job->tres_per_node, entry[48];
    if (given.count == 1)
        return job_text_set(&job->tres_per_node, error, "%.*s:%lu%s", (int)(given.name_end - list),
                            list, plan->gpus, given.end);
    snprintf(entry, sizeof entry, GRES_PREFIX "gpu:%lu", plan->gpus);
    return append(&job->tres_per_node, entry, error);
}

static unsigned long larger(unsigned long a, unsigned long b)
{
    return a > b ? a : b;
}

static void print_other_licenses(FILE *out, const char *given, const struct inventory *inventory)
{
    for (struct license license; license_next(&given, &license);)
        if (!inventory_find_board(inventory, license.name) &&
            strcasecmp(license.name, SLOT_LICENSE) != 0 &&
            strcasecmp(license.name, GPU_LICENSE) != 0)
            fprintf(out, ",%.*s", license.length, license.text);
}

/* Boards go without a count, so that the most fit into Slurm's limit. */
static void print_own_licenses(FILE *out, const char *given, const struct plan *plan,
                               const struct inventory *inventory)
{
    unsigned long slots =
        larger(license_count(given, SLOT_LICENSE), plan->request.fields[OPTION_DATASET] != NULL);
    unsigned long gpus = larger(license_count(given, GPU_LICENSE), plan->gpus);
    if (slots)
        fprintf(out, "," SLOT_LICENSE ":%lu", slots);
    if (gpus)
        fprintf(out, "," GPU_LICENSE ":%lu", gpus);
    for (size_t i = 0; i < inventory->board_count; i++)
        if (plan->boards.has[i])
            fprintf(out, ",%s", inventory->boards[i].entry.name);
}

int resources_add_licenses(job_desc_msg_t *job, const struct plan *plan,
                           const struct inventory *inventory, const char **own, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(error);
    print_other_licenses(out, job->licenses, inventory);
    size_t others = (size_t)ftell(out);
    print_own_licenses(out, job->licenses, plan, inventory);
    int status = fclose(out) == 0 ? 0 : error_no_memory(error);
    if (status == 0 && size > LONGEST_LICENSE_LIST + 1) {
        error_set(error, ERROR_USAGE, "the job's licences need %zu bytes, but Slurm allows %d",
                  size - 1, LONGEST_LICENSE_LIST);
        status = error_remedy(error, "ask for fewer boards");
    } else if (status == 0 && size > 0) {
        status = job_text_set(&job->licenses, error, "%s", text + 1);
        if (status == 0 && size > others)
            *own = job->licenses + others;
    }
    free(text);
    return status;
}

/* `text` may be NULL. Slurm sets these lists no limit, and searching them takes its time. */
static host_list read_hosts(const char *text, struct error *error)
{
    host_list hosts = !text || strnlen(text, LONGEST_NODE_LIST + 1) <= LONGEST_NODE_LIST
                          ? slurm_hostlist_create(text)
                          : NULL;
    if (hosts && slurm_hostlist_count(hosts) <= MOST_NODES)
        return hosts;
    if (hosts)
        slurm_hostlist_destroy(hosts);
    error_set(error, ERROR_USAGE,
              "--cbm-hardware: a list of nodes is not valid, or exceeds %d bytes or %d nodes",
              LONGEST_NODE_LIST, MOST_NODES);
    return NULL;
}

/* Newer releases take a list of more nodes than the job needs as a choice. */
static int require_all_nodes(job_desc_msg_t *job, uint32_t count, struct error *error)
{
    if (job->max_nodes != NO_VAL && job->max_nodes != 0 && job->max_nodes < count)
        return error_set(error, ERROR_USAGE,
                         "--cbm-hardware: with the boards' nodes the job needs %.200s, but it may "
                         "have only %u",
                         job->req_nodes, job->max_nodes);
    if (job->min_nodes == NO_VAL || job->min_nodes < count)
        job->min_nodes = count;
    return 0;
}

static int add_board_nodes(job_desc_msg_t *job, const struct board_set *boards,
                           const struct inventory *inventory, host_list required,
                           host_list excluded, struct error *error)
{
    bool seen[MOST_NODES] = {0};
    slurm_hostlist_uniq(required);
    uint32_t count = (uint32_t)slurm_hostlist_count(required);
    for (size_t i = 0; i < inventory->board_count; i++) {
        const struct board *board = &inventory->boards[i];
        if (!boards->has[i] || seen[board->node])
            continue;
        seen[board->node] = true;
        const char *node = inventory->nodes[board->node].entry.name;
        if (slurm_hostlist_find(excluded, node) >= 0)
            return error_set(error, ERROR_USAGE, "--cbm-hardware: %s is on %s, which is excluded",
                             board->entry.name, node);
        if (slurm_hostlist_find(required, node) >= 0)
            continue;
        count++;
        if (append(&job->req_nodes, node, error) < 0)
            return -1;
    }
    return require_all_nodes(job, count, error);
}

int resources_add_nodes(job_desc_msg_t *job, const struct plan *plan,
                        const struct inventory *inventory, struct error *error)
{
    if (board_set_count(&plan->boards, inventory) == 0)
        return 0;
    host_list required = read_hosts(job->req_nodes, error);
    if (!required)
        return -1;
    host_list excluded = read_hosts(job->exc_nodes, error);
    int status = -1;
    if (excluded) {
        status = add_board_nodes(job, &plan->boards, inventory, required, excluded, error);
        slurm_hostlist_destroy(excluded);
    }
    slurm_hostlist_destroy(required);
    return status;
}
