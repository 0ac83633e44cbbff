# Retries, submit limits and --after-ok: what the follow-up job does while nobody watches.
# shellcheck disable=SC2016 # hooks and wrappers expand their own text

load batch

# The controller looks at time limits only every 30 s, so that job waits beside the other tests.
setup_file() {
    batch_setup_file --no-plugins --slurm-setting MaxArraySize=2
    cd -P "$BATS_FILE_TMPDIR" || return
    NAME=slow
    cp -p archives/a0.tsa slow.tsa
    hook slow.tsa <<<'((try > 1)) || exec sleep 600'
    add slow.tsa
    cbmbatch submit "$NAME" --cpus 1 --retries 1 -- --time=1
    started slow.tsa
    scontrol update job="$(last_job)" EndTime=now+1seconds
}
teardown_file() { sandbox_down; }
setup() { batch_setup; }

teardown() {
    rm -f in/*.gate
    scancel --name="$NAME.follow-up"
    scancel --name="$NAME"
}

@test "passing faults are retried as often as allowed, and damaged input is not" {
    hook in/a0.tsa <<<'((try > 1)) || kill -KILL $PPID $$'
    hook in/a1.tsa <<<'kill -SEGV $$'
    truncate -s -1000 in/a2.tsa
    age in/a2.tsa
    add
    cbmbatch submit "$NAME" --retries 1 --after-ok 'echo "$CBM_DATASET $CBM_DATASET_DIR" >>after'
    wait_until 40 jobs_have_ended
    prints 'killed NULL crashed crashed truncated' history cause
    prints 'done failed failed' view state

    # --after-ok waits until nothing is left, and then runs once.
    [[ ! -e after ]]
    cbmbatch exclude "$NAME" a2.tsa
    rm in/a1.tsa.hook
    cbmbatch rerun "$NAME"
    wait_until 40 jobs_have_ended
    prints "$NAME $PWD/out" cat after
    cbmbatch rerun "$NAME"
    jobs_have_ended
    prints 1 wc -l <after
}

@test "retries keep away from a node on which tasks keep failing" {
    for archive in in/a{0,1}.tsa; do
        hook "$archive" <<<'[[ $SLURMD_NODENAME == node2 ]] || kill -BUS $$'
    done
    add in/a0.tsa in/a1.tsa
    # Only node1 is free at first, and Slurm prefers it later.
    scontrol update node=node2 state=drain reason=test
    touch in/a{0,1}.tsa.gate
    cbmbatch submit "$NAME" --cpus 1 --retries 1
    started in/a0.tsa
    started in/a1.tsa
    scontrol update node=node2 state=resume
    wait_until 20 prints idle sinfo --noheader --nodes=node2 --format=%t
    rm in/*.gate
    wait_until 40 prints 'done done' view state
    prints 'node1 node2 node1 node2' history node
    prints node1 job_field 0 2 %x
}

@test "cancel also ends the retries and --after-ok" {
    submit_and_hold --retries 3 --after-ok 'touch after'
    cbmbatch cancel "$NAME"
    wait_until 20 jobs_have_ended
    prints cancelled history cause
    rm in/a0.tsa.gate
    cbmbatch rerun "$NAME" --local
    [[ ! -e after ]]
}

@test "what a cancelled follow-up job has left does not start with the next one" {
    wrap_sbatch <<<'[[ ! -e once ]] && touch once && exec "$real" "$@"
                    echo "sbatch: error: AssocMaxSubmitJobLimit" >&2; exit 1'
    add
    PATH=$PWD/bin:$PATH cbmbatch submit "$NAME" -- --hold
    cancel_follow_up
    scancel --name="$NAME"
    run -0 cbmbatch status "$NAME"
    [[ $output == *'1 pending, 2 cancelled'*'start the pending ones'* ]]
    cbmbatch rerun "$NAME" --only a0.tsa
    wait_until 40 jobs_have_ended
    prints 'done cancelled pending' view state
}

@test "a task that reaches its time limit is tried again with twice the time" {
    cd -P "$BATS_FILE_TMPDIR"
    NAME=slow
    wait_until 90 test -e out/slow.h5
    wait_until 20 prints 'time_limit NULL' history cause
    prints 2:00 job_field 0 2 %l
}
