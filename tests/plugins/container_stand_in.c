/* Starts the job from within task_init, as container plugins do. No later task_init runs. */
#include <slurm/spank.h>
#include <unistd.h>

SPANK_PLUGIN(container, 1)

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    int word_count;
    char **words, **environment;
    if (spank_get_item(spank, S_JOB_ARGV, &word_count, &words) != ESPANK_SUCCESS ||
        spank_setenv(spank, "IN_CONTAINER", "yes", 1) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_ENV, &environment) != ESPANK_SUCCESS)
        return -1;
    return execvpe(words[0], words, environment);
}
