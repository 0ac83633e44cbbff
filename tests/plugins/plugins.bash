# What the tests of the plugins, the prolog and the epilog share.

load ../helpers

# For setup_file. The options are those of `cbm-sandbox up`.
plugins_setup_file() {
    sandbox_up "$@"
    cp "$SANDBOX"/{cbm-site,hardware}.cfg "$BATS_FILE_TMPDIR"
}

# For setup: all boards are dirty, and the logs are empty.
plugins_setup() {
    cd -P "$BATS_TEST_TMPDIR" || return
    LOG=$SANDBOX/log/cbm.log
    : >"$LOG"
    : >"$SANDBOX/init.log"
    sql "UPDATE licenses SET status = 'DIRTY', init_time = NULL"
}

# For teardown. No test may leave a drained node, a job's note or its folder.
plugins_teardown() {
    touch "$BATS_TEST_TMPDIR/go"
    # By renaming, since an epilog may be reading them.
    cp "$BATS_FILE_TMPDIR"/{cbm-site,hardware}.cfg "$SANDBOX/tmp"
    mv "$SANDBOX"/tmp/{cbm-site,hardware}.cfg "$SANDBOX"
    scancel --partition=main
    wait_until 40 queue_is_empty || return
    cat "$LOG"
    prints '' sinfo --noheader --list-reasons && nothing_is_left
}

shm_parent() {
    echo "$(readlink "$SANDBOX/run/shm").node1"
}

nothing_is_left() {
    prints '' find "$SANDBOX"/spool -path '*/cbm-node?/jobs/*' || return
    [[ ! -e $(shm_parent) ]] || prints '' ls -A "$(shm_parent)"
}

# set_site NAME VALUE: replaces a setting or a group of the site's file.
set_site() {
    {
        grep -v "^$1 = " "$SANDBOX/cbm-site.cfg"
        echo "$1 = $2;"
    } >"$SANDBOX/cbm-site.new"
    mv "$SANDBOX"/cbm-site.{new,cfg}
}

# write_script PATH: makes a program of the lines on standard input.
write_script() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# job SRUN_ARGUMENT...: runs a job, and waits for its epilog.
job() {
    local status=0
    timeout 60 srun --quiet "$@" || status=$?
    wait_until 40 prints '' squeue --noheader --states=COMPLETING
    return $status
}

# refused_job MESSAGE SRUN_OPTION...: the job does not run, and srun says why.
refused_job() {
    run ! timeout 60 srun "${@:2}" touch ran
    # shellcheck disable=SC2053,SC2154
    [[ $output == *$1* && ! -e ran ]]
}

# variables SRUN_OPTION...: the job's variables on one line, but for the folder, which varies.
variables() {
    job "$@" /usr/bin/env | only_variables
}

only_variables() {
    grep -E '^CBM_(DATASET|BACKEND|GPUS|LICENSES|NEIGHBOUR_LICENSES|INIT)=' | sort | xargs
}

# hold NAME SRUN_OPTION...: starts a job that runs until the file `go` or NAME.go exists. Once it
# runs, the file NAME has its id.
hold() {
    # shellcheck disable=SC2016
    srun --quiet "${@:2}" sh -c 'echo $SLURM_JOB_ID >"$0.new"; mv "$0.new" "$0"
        until [ -e go ] || [ -e "$0.go" ]; do sleep 0.05; done' "$1" >"$1.out" 2>&1 3>&- &
}

running() {
    wait_until 40 test -s "$1"
}

# release NAME: ends a held job, and waits for its epilog.
release() {
    touch "$1.go"
    wait_until 40 prints COMPLETED job_state "$(<"$1")"
}

# waiting SBATCH_OPTION...: submits a job that does not start, and prints its id.
waiting() {
    sbatch --parsable --hold --output=/dev/null "$@" --wrap true
}

# field JOB KEY: that value in `scontrol show job`.
field() {
    scontrol show job "$1" | grep -oP "(^| )$2=\K\S*" | head -n 1
}

# The releases differ in how they write these two.
licenses_of() {
    field "$1" Licenses | sed -E 's/:1(,|$)/\1/g'
}

gres_of() {
    field "$1" TresPerNode | sed -E 's/gres[:/]//g'
}

# states LICENSE...: their states in the table, on one line.
states() {
    local license
    for license; do
        sql "SELECT CONCAT(status, IF((status = 'DIRTY') = (init_time IS NULL), '', '?'))
             FROM licenses WHERE license = '$license'"
    done | xargs
}

# The calls of the init program, with a bar between two.
inits() {
    paste -sd '|' "$SANDBOX/init.log"
}

# by_hand cbm-prolog|cbm-epilog JOB [VARIABLE=VALUE...]: runs it as slurmd does.
by_hand() {
    env -i SLURM_CONF="$SLURM_CONF" SLURMD_NODENAME=node1 SLURM_JOB_ID="$2" "${@:3}" "$CBM_BIN/$1"
}
