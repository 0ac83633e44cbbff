/* Slurm's headers, and all that differs between its releases. For the plugins and node/ only. */
#ifndef CBM_COMMON_SLURM_VERSIONS_H
#define CBM_COMMON_SLURM_VERSIONS_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define GRES_PREFIX "gres/"
#define JOB_MODIFY_HAS_MESSAGE true
typedef hostlist_t *host_list;
#else
#define GRES_PREFIX "gres:"
#define JOB_MODIFY_HAS_MESSAGE false /* its last parameter is not passed */
typedef hostlist_t host_list;
#endif

/* `nodes` is a text such as "node[1-4]", or NULL. */
static inline bool host_list_has(const char *nodes, const char *node)
{
    host_list hosts = nodes ? slurm_hostlist_create(nodes) : NULL;
    bool found = hosts && slurm_hostlist_find(hosts, node) >= 0;
    if (hosts)
        slurm_hostlist_destroy(hosts);
    return found;
}

/* The most bytes that slurmctld accepts in these fields of a job. */
enum {
    LONGEST_LICENSE_LIST = 1024,
    LONGEST_COMMENT = 1024,
    LONGEST_ARRAY_TEXT = 4096
};

/* Slurm exports these without a public header. It frees a job's texts with its own allocator. */
char *slurm_xstrdup(const char *text);
void slurm_xfree(void **pointer);
void *slurm_xrecalloc(void **pointer, size_t count, size_t size, bool clear, bool may_fail,
                      const char *file, int line, const char *function);

/* Only inside slurmctld. */
extern slurm_conf_t slurm_conf;

/* The start of slurmctld's record of a job, which has no public header. It is the same from 22.05
 * to 25.05; see src/common/job_record.h in Slurm's source. */
struct job_record_start {
    uint32_t magic;
    char *account, *admin_comment;
};
#define JOB_RECORD_MAGIC 0xf0b7392cU

#endif
