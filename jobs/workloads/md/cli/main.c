#include "jobs/workloads/md/cli/commands.h"

int main(int argc, char **argv)
{
    const struct command *const commands[] = {run_command(), &energy_command, NULL};
    const struct program program = {
        .name = PROGRAM_NAME,
        .summary =
            "Molecular dynamics of Lennard-Jones particles in a periodic box, in reduced units.",
        .examples = "  lj-md run --particles 4000 --density 0.8 --steps 5000 --thermo log.csv\n"
                    "  lj-md run job.cfg --checkpoint job.checkpoint --trajectory frames.xyz\n"
                    "  lj-md energy frames.xyz --cutoff 3\n",
        .commands = commands,
    };
    return program_main(&program, argc, argv);
}
