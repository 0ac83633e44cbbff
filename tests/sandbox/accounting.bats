# A sandbox with slurmdbd.

load ../helpers
load sandbox

setup_file() {
    sandbox_up --no-plugins --accounting
}

teardown_file() {
    sandbox_down
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "slurmdbd adds one port, on 127.0.0.1" {
    prints 'tcp 127.0.0.1 tcp 127.0.0.1 tcp 127.0.0.1 tcp 127.0.0.1' listening_addresses "$SANDBOX"
}

@test "a job is charged to the account cbm, with its GPU" {
    job=$(sbatch --parsable --gres=gpu:1 --output=out --wrap true)
    wait_until 30 prints 'cbm|COMPLETED' sacct --jobs="$job" -XnP --format=account,state
    [[ $(sacct --jobs="$job" -XnP --format=alloctres) == *gres/gpu=1* ]]
}

@test "a limit of a QOS keeps a job waiting, or refuses it" {
    set_limits qos short MaxWall=5
    job=$(sbatch --parsable --qos=short --time=6 --wrap true)
    wait_until 30 prints QOSMaxWallDurationPerJobLimit squeue --noheader --jobs="$job" --format=%r
    scancel "$job"
    set_limits qos short Flags=DenyOnLimit
    run -1 sbatch --qos=short --time=6 --wrap true
    [[ $output == *QOSMaxWallDurationPerJobLimit* ]]
}

@test "a limit of the association holds until it is lifted" {
    set_limits user "$(id -un)" MaxSubmitJobs=1
    run -1 sbatch --hold --array=0-1 --wrap true
    [[ $output == *AssocMaxSubmitJobLimit* ]]
    set_limits user "$(id -un)" MaxSubmitJobs=-1
    scancel "$(sbatch --parsable --hold --array=0-1 --wrap true)"
}

@test "slurmdbd stops, and starts with its limits" {
    sacctmgr --immediate --quiet add qos kept MaxWall=7
    cbm-sandbox stop "$SANDBOX" accounting
    run ! sacctmgr list qos
    cbm-sandbox start "$SANDBOX" accounting
    prints 00:07:00 sacctmgr -nP list qos where names=kept format=maxwall
}

@test "--accounting does not go with --no-slurm" {
    run -64 cbm-sandbox up other --accounting --no-slurm
    [[ ! -e other ]]
}
