/* Slurm's headers, and all that differs between its releases. For the plugins and node/ only. */
#ifndef CBM_COMMON_CLUSTER_SLURM_VERSIONS_H
#define CBM_COMMON_CLUSTER_SLURM_VERSIONS_H

/* Lets release 26.05 and later take a plain job id where they want a slurm_step_id_t. */
#define SLURM_BACKWARD_COMPAT

#include <dlfcn.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <string.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define GRES_PREFIX "gres/"
#define JOB_MODIFY_HAS_MESSAGE true
#else
#define GRES_PREFIX "gres:"
#define JOB_MODIFY_HAS_MESSAGE false /* its last parameter is not passed */
#endif

/* Older releases hide the pointer in hostlist_t. */
typedef __typeof__(slurm_hostlist_create(NULL)) host_list;

/* Since release 25.05 a job can ask for "a|b", and gets one of them. */
static inline const char *job_held_licenses(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
    if (job->licenses && strchr(job->licenses, '|') && job->licenses_allocated)
        return job->licenses_allocated;
#endif
    return job->licenses;
}

/* The most bytes that slurmctld accepts in these fields of a job. */
enum {
    LONGEST_LICENSE_LIST = 1024,
    LONGEST_TRES_LIST = 1024,
    LONGEST_COMMENT = 1024,
    LONGEST_ARRAY_TEXT = 4096
};

/* Slurm exports these without a public header. It frees a job's texts with its own allocator. */
char *slurm_xstrdup(const char *text);
void slurm_xfree(void **pointer);
void *slurm_xrecalloc(void **pointer, size_t count, size_t size, bool clear, bool may_fail,
                      const char *file, int line, const char *function);

/* SPANK does not show a plugin the command's own options. But sbatch exports them, and the function
 * by which cli_filter plugins read them. In a release that does not, job_submit decides. */
static inline bool command_is_sbatch_without_array(void)
{
    bool (*is_set)(void *options, const char *name);
    void *options = dlsym(RTLD_DEFAULT, "opt");
    void *function = dlsym(RTLD_DEFAULT, "slurm_option_isset");
    memcpy(&is_set, &function, sizeof is_set);
    return dlsym(RTLD_DEFAULT, "sbopt") && options && is_set && !is_set(options, "array");
}

/* Only inside slurmctld. */
extern slurm_conf_t slurm_conf;

/* Where slurmctld's record of a job has its AdminComment, or NULL in an unknown release. The record
 * has no public header; see src/common/job_record.h in Slurm's source. */
static inline char *const *job_record_admin_comment(const void *record)
{
    const uint32_t magic = 0xf0b7392cU;
    const struct __attribute__((may_alias)) {
        uint32_t magic;
        char *account, *admin_comment;
    } *up_to_25_05 = record;
    const struct __attribute__((may_alias)) {
        slurm_step_id_t step_id;
        uint32_t magic;
        char *account, *admin_comment;
    } *newest = record;
    /* The older record has half of an aligned pointer here, which is never this number. */
    if (newest->magic == magic)
        return &newest->admin_comment;
    return up_to_25_05->magic == magic ? &up_to_25_05->admin_comment : NULL;
}

#endif
