# Whatever goes wrong, the status stays true.
# shellcheck disable=SC2154 # bats sets stderr

load batch

setup_file() { batch_setup_file --slurm-setting MessageTimeout=2; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }

teardown() {
    cbm-sandbox start "$SANDBOX" db
    cbm-sandbox start "$SANDBOX" controller
    batch_teardown
}

# Submits in/a0.tsa with these options, and holds its task.
submit_and_hold() {
    touch in/a0.tsa.gate
    add in/a0.tsa
    cbmbatch submit "$NAME" "$@"
    started in/a0.tsa
    wait_until 20 prints running view state
}

rerun_succeeds() {
    rm -f in/a0.tsa.gate
    cbmbatch rerun "$NAME" --wait
    prints "${DIGIS[0]}" view digis
    nothing_partial_in out
}

@test "a crash of the workload is recorded by its task" {
    submit_and_hold
    kill -SEGV "$WORKLOAD"
    wait_until 20 prints failed view state
    prints crashed view cause
    prints 139 history exit_code
    [[ ! -e out/a0.h5 ]]
    rerun_succeeds
}

@test "a task that is killed outright is failed, and takes its workload with it" {
    submit_and_hold
    touch out/cbmbatch/work/0.1/.a0.h5.01234567.partial
    kill -KILL "$TASK"
    wait_until 20 queue_is_empty
    is_gone "$WORKLOAD"
    prints killed column cause
    prints failed view state
    nothing_partial_in out
    rerun_succeeds
}

@test "a job that Slurm no longer knows has ended" {
    submit_and_hold
    kill -KILL "$TASK"
    wait_until 20 queue_is_empty
    # A controller that has lost its state knows as little as one after MinJobAge.
    cbm-sandbox stop "$SANDBOX" controller
    rm "$SANDBOX"/spool/controller/job_state*
    cbm-sandbox start "$SANDBOX" controller
    prints lost column cause
    rerun_succeeds
}

@test "a job that ends before its task can start is failed" {
    cp -r "${GATED%/*}" programs
    programs/cbmbatch add "$NAME" in/a0.tsa --output out --readout mcbm2022
    cbmbatch submit "$NAME" -- --hold
    rm -r programs
    scontrol release "$(last_job)"
    wait_until 20 prints not_started column cause
    run -0 cbmbatch logs "$NAME"
    [[ $output == *'programs/cbmbatch'*'not found'* ]]
    rerun_succeeds
}

@test "scancel is told apart from other ends" {
    submit_and_hold
    scancel "$(last_job)"
    wait_until 20 prints cancelled column state
    prints cancelled view state
}

@test "so is that of a single waiting task, of which Slurm keeps no record" {
    add
    cbmbatch submit "$NAME" -- --hold
    scancel "$(last_job)_1"
    prints 'queued cancelled queued' column state
}

@test "so is the time limit" {
    submit_and_hold -- --time=1
    scontrol update job="$(last_job)" EndTime=now+1seconds
    # The controller looks at time limits every 30 s.
    wait_until 70 queue_is_empty
    prints time_limit column cause
    run -0 cbmbatch status "$NAME"
    [[ $output == *"cbmbatch rerun $NAME -- --time="* ]]
}

@test "so is the failure of a node" {
    submit_and_hold -- --no-requeue --nodelist=node2
    scontrol update node=node2 state=down reason=test
    wait_until 20 prints node_failure column cause
    # The node may already be back by itself.
    scontrol update node=node2 state=idle
    rerun_succeeds
}

@test "a requeued job is queued again, and counted once" {
    submit_and_hold
    job=$(last_job)
    scontrol requeuehold "${job}_0"
    wait_until 20 prints queued column state
    run -0 cbmbatch rerun "$NAME"
    [[ $output == *'nothing to submit'* ]]
    rm in/a0.tsa.gate
    scontrol release "${job}_0"
    scontrol update job="${job}_0" StartTime=now
    wait_until 90 prints 'done' column state
    prints 'requeued NULL' history cause
    prints "$job $job" history job_id
    prints "${DIGIS[0]}" view digis
}

@test "an unreachable controller changes no state" {
    submit_and_hold
    cbm-sandbox stop "$SANDBOX" controller
    checked=$(view checked_at)
    run -0 --separate-stderr cbmbatch status "$NAME" --json
    [[ $stderr == *'may be out of date'*'Unable to contact'* ]]
    prints 'running false' jq -r '"\(.archives[0].state) \(.up_to_date)"' <<<"$output"
    prints "$checked" view checked_at
    run -69 cbmbatch cancel "$NAME"
    prints running view state

    rm in/a0.tsa.gate
    wait_until 20 prints 'done' view state
    prints 1 view attempts
}

@test "tasks finish without the database, and the next status takes their results in" {
    add
    cbmbatch submit "$NAME" -- --hold --export=NONE
    job=$(last_job)
    cbm-sandbox stop "$SANDBOX" db
    run -69 cbmbatch status "$NAME"
    scontrol release "$job"
    wait_until 20 queue_is_empty
    prints COMPLETED sort -u < <(job_state "$job")
    cbm-sandbox start "$SANDBOX" db
    prints 'queued queued queued' view state
    prints "${DIGIS[*]}" column digis
    prints "${DIGIS[*]}" view digis
}

@test "--wait outlasts the database" {
    touch in/a0.tsa.gate
    add in/a0.tsa
    cbmbatch submit "$NAME" --wait >log 2>&1 3>&- &
    started in/a0.tsa
    wait_until 20 prints running view state
    cbm-sandbox stop "$SANDBOX" db
    wait_until 20 grep -q 'result files alone' log
    rm in/a0.tsa.gate
    wait $!
    grep -q '1 done' log
}

@test "several submits at once start each archive once" {
    local submits=() submit
    for _ in 1 2 3 4; do
        "$GATED" submit "$NAME" in --output out --readout mcbm2022 --wait 3>&- &
        submits+=($!)
    done
    for submit in "${submits[@]}"; do wait "$submit"; done
    prints '1 1 1' view attempts
    prints 3 wc -l < <(cat in/*.pids)
}

@test "plain sbatch does not run beside a submitted task" {
    submit_and_hold
    sbatch --wait --output=second.out --array=0 "$SCRIPT" out
    grep -q 'another task is working on it' second.out
    prints 1 wc -l <in/a0.tsa.pids
    prints running column state
}

# Puts an sbatch into bin/ that runs this shell text. $PPID is cbmbatch there.
wrap_sbatch() {
    mkdir bin
    printf '#!/bin/bash\nreal=%q\n%s\n' "$(command -v sbatch)" "$1" >bin/sbatch
    chmod +x bin/sbatch
}

# shellcheck disable=SC2016 # for the wrapper to expand
@test "a submit that is killed while sbatch runs leaves a job that is found again" {
    add
    wrap_sbatch 'kill -KILL $PPID; sleep 0.5; exec "$real" "$@"'
    PATH=$PWD/bin:$PATH run -137 cbmbatch submit "$NAME" -- --hold
    run -0 cbmbatch submit "$NAME"
    [[ $output == *'nothing to submit; 3 queued'* ]]
    scontrol release "$(last_job)"
    cbmbatch submit "$NAME" --wait
    prints '1 1 1' view attempts
}

# shellcheck disable=SC2016 # for the wrapper to expand
@test "a submit that is killed before sbatch runs leaves nothing" {
    add
    wrap_sbatch 'kill -KILL $PPID'
    PATH=$PWD/bin:$PATH run -137 cbmbatch submit "$NAME"
    prints 'pending pending pending' column state
    cbmbatch submit "$NAME" --wait
    prints '1 1 1' view attempts
}

# shellcheck disable=SC2016 # for the wrapper to expand
@test "a job that was accepted although sbatch failed does nothing" {
    add
    wrap_sbatch '"$real" "$@" >job; echo "Socket timed out" >&2; exit 1'
    PATH=$PWD/bin:$PATH run -69 cbmbatch submit "$NAME" -- --hold
    scontrol release "$(<job)"
    wait_until 20 queue_is_empty
    grep -q withdrawn out/cbmbatch/logs/slurm-*_0.log
    prints 'pending pending pending' column state
}

@test "the number of Slurm calls per status does not depend on the archives" {
    for copy in {3..59}; do touch "in/a$copy.tsa"; done
    add
    cbmbatch submit "$NAME" -- --hold
    scancel "$(last_job)"
    mkdir bin
    for program in squeue scontrol sacct sinfo; do
        printf '#!/bin/bash\necho %s >>calls\nexec %q "$@"\n' $program "$(command -v $program)" \
            >bin/$program
    done
    chmod +x bin/*
    PATH=$PWD/bin:$PATH run -0 cbmbatch status "$NAME"
    [[ $output == *'60 cancelled'* ]]
    prints 'squeue scontrol' paste -sd ' ' calls
}
