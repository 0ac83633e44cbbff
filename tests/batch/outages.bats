# The controller or the database is away, or commands meet or die half way.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; hooks and wrappers expand their own text

load batch

setup_file() {
    batch_setup_file --no-plugins --slurm-setting MessageTimeout=2 --slurm-setting MinJobAge=2 \
        --slurm-setting MaxArraySize=2 --slurm-setting PrivateData=jobs
}
teardown_file() { sandbox_down; }
setup() { batch_setup; }

teardown() {
    [[ -z ${FROZEN-} ]] || kill -CONT "$FROZEN"
    [[ -z ${STOPPED-} ]] || cbm-sandbox start "$SANDBOX" "$STOPPED"
    batch_teardown
}

# MariaDB takes -1 for none, and 0 for any number.
limit_connections() {
    mariadb --defaults-file="$SANDBOX/admin.cnf" -e "ALTER USER cbm@localhost WITH MAX_USER_CONNECTIONS $1"
}

stop() {
    STOPPED=$1
    cbm-sandbox stop "$SANDBOX" "$1"
}

@test "an unreachable controller changes no state" {
    submit_and_hold
    stop controller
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

@test "tasks and retries finish without the database, and the next status takes their results in" {
    touch in/a{0,1,2}.tsa.gate
    hook in/a2.tsa <<<'((try > 1)) || kill -SEGV $$'
    add
    cbmbatch submit "$NAME" --retries 1 -- --export=NONE
    stop db
    run -0 cbmbatch status "$NAME"
    rm in/*.gate
    wait_until 30 test -e out/cbmbatch/attempts/2.2.result
    cancel_follow_up
    wait_until 20 queue_is_empty
    cbm-sandbox start "$SANDBOX" db
    [[ $(view state) != *done* ]]
    prints "${DIGIS[*]}" column digis
    prints "${DIGIS[*]}" view digis
    prints '1 1 2' view attempts
}

@test "a database that never answers holds no task up" {
    add in/a0.tsa
    FROZEN=$(<"$SANDBOX/run/db.pid")
    kill -STOP "$FROZEN"
    sbatch --array=0 "$SCRIPT" out
    wait_until 30 grep -q 'cbmbatch: done' out/cbmbatch/logs/0.1.log
    grep -q 'going on without the database' out/cbmbatch/logs/0.1.log
    kill -CONT "$FROZEN"
    prints "${DIGIS[0]}" column digis
}

@test "nor does one that has no connection left" {
    touch in/a{0,1,2}.tsa.gate
    add
    cbmbatch submit "$NAME"
    for archive in in/a{0,1,2}.tsa; do started "$archive"; done
    limit_connections -1
    rm in/*.gate
    wait_until 30 tasks_have_ended
    prints 3 wc -l < <(grep -l 'without the database.*connections' out/cbmbatch/logs/?.1.log)
    limit_connections 0
    prints "${DIGIS[*]}" column digis
}

@test "--wait outlasts the database" {
    touch in/a0.tsa.gate
    add in/a0.tsa
    cbmbatch submit "$NAME" --wait >log 2>&1 3>&- &
    started in/a0.tsa
    wait_until 20 prints running view state
    stop db
    wait_until 20 grep -q 'database is behind' log
    rm in/a0.tsa.gate
    wait $!
    grep -q '1 done' log
}

@test "several submits and reruns at once start each archive once" {
    local commands=() command
    for command in submit submit submit; do
        "$GATED" "$command" "$NAME" in --output out --readout mcbm2022 --wait 3>&- &
        commands+=($!)
    done
    for command in "${commands[@]}"; do wait "$command"; done
    prints '1 1 1' view attempts

    rm out/*.h5
    commands=()
    for command in rerun rerun rerun; do
        cbmbatch "$command" "$NAME" --wait 3>&- &
        commands+=($!)
    done
    for command in "${commands[@]}"; do wait "$command"; done
    prints '2 2 2' view attempts
    prints 6 wc -l < <(cat in/*.pids)
}

@test "plain sbatch does not run beside a submitted task" {
    submit_and_hold
    sbatch --wait --output=second.out --array=0 "$SCRIPT" out
    grep -q 'another task is working on it' second.out
    prints 1 wc -l <in/a0.tsa.pids
    prints running column state
}

@test "a submit that is killed while sbatch runs leaves a job that is found again" {
    add
    wrap_sbatch <<<'kill -KILL $PPID; sleep 0.3; exec "$real" "$@"'
    PATH=$PWD/bin:$PATH run -137 cbmbatch submit "$NAME" -- --hold
    prints 'queued queued pending' column state
    scontrol release "$(last_job)"
    run -0 cbmbatch submit "$NAME" --wait
    [[ $output == *'submitted 1 archive '* ]]
    prints '1 1 1' view attempts
}

@test "a submit that is killed before sbatch runs leaves nothing" {
    add
    wrap_sbatch <<<'kill -KILL $PPID'
    PATH=$PWD/bin:$PATH run -137 cbmbatch submit "$NAME"
    prints 'pending pending pending' column state
    prints '0 0 0' view attempts
}

@test "a job that was accepted although sbatch failed does nothing" {
    add
    wrap_sbatch <<<'"$real" "$@" >job; echo "Socket timed out" >&2; exit 1'
    PATH=$PWD/bin:$PATH run -69 cbmbatch submit "$NAME" -- --hold
    scontrol release "$(<job)"
    wait_until 20 queue_is_empty
    grep -q withdrawn out/cbmbatch/logs/slurm-*_0.log
    prints 'pending pending pending' column state
}

@test "the number of Slurm calls per status does not depend on the archives" {
    for copy in {3..11}; do touch "in/a$copy.tsa"; done
    add
    cbmbatch submit "$NAME" -- --hold
    cancel_follow_up
    scancel --name="$NAME"
    mkdir bin
    for program in squeue scontrol sacct sinfo; do
        printf '#!/bin/bash\necho %s >>calls\nexec %q "$@"\n' $program "$(command -v $program)" \
            >bin/$program
    done
    chmod +x bin/*
    PATH=$PWD/bin:$PATH run -0 cbmbatch status "$NAME"
    # Those that Slurm has already forgotten are lost.
    [[ $output == *@(cancelled|lost)* && $output != *queued* ]]
    prints 'squeue scontrol' paste -sd ' ' calls
}

@test "an answer of squeue that only seems empty ends no attempt" {
    submit_and_hold
    mkdir bin
    # Slurm's own words for a user that it cannot look up.
    printf '#!/bin/bash\nexec %q "${@/#--user=*/--user=no-such-user}"\n' "$(command -v squeue)" >bin/squeue
    chmod +x bin/squeue
    PATH=$PWD/bin:$PATH run -0 cbmbatch status "$NAME"
    [[ $output == *'1 running'*'may be out of date'*'Invalid user'* ]]
    prints running view state
}

@test "nor does a colleague's look at jobs that PrivateData hides" {
    ((EUID == 0)) || skip 'needs root, for a second user'
    # It may read all files, but is nobody to Slurm.
    local colleague=(setpriv --reuid=nobody --clear-groups --inh-caps +dac_override
        --ambient-caps +dac_override)
    submit_and_hold
    prints '' "${colleague[@]}" squeue --noheader
    run -0 "${colleague[@]}" "$CBM_BIN/cbmbatch" status "$PWD/out"
    [[ $output == *'1 running'*'may be out of date: Slurm does not show you'* ]]
    prints running column state
}

# Job ids then start again.
lose_controller_state() {
    local service
    for service in node1 node2 controller; do cbm-sandbox stop "$SANDBOX" $service; done
    rm -r "$SANDBOX"/spool/{controller,node?}/*
    for service in controller node1 node2; do cbm-sandbox start "$SANDBOX" $service; done
}

@test "a job with the id of a lost one is not taken for it" {
    lose_controller_state
    add in/a0.tsa in/a1.tsa
    hook in/a1.tsa <<<'((try > 1)) || kill -SEGV $$'
    held=$(sbatch --parsable --hold --array=0 "$SCRIPT" out)
    crashed=$(sbatch --parsable --array=1 "$SCRIPT" out)
    wait_until 20 prints 'queued failed' column state

    lose_controller_state
    prints "$held" sbatch --parsable --hold --array=0 --job-name=thesis --wrap=true
    prints "$crashed" sbatch --parsable --array=1 "$SCRIPT" out
    wait_until 20 prints 'lost null' column cause
    wait_until 20 prints 'failed done' column state
    cbmbatch cancel "$NAME"
    prints PENDING job_state "$held"
}
