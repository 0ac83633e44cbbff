# However a task ends, the status says so, and why. There are no plugins and no accounting.
# shellcheck disable=SC2016 # hooks expand their own text

load batch

setup_file() {
    batch_setup_file --no-plugins --slurm-setting MinJobAge=10 --slurm-setting MaxArraySize=2 \
        --slurm-setting JobAcctGatherType=jobacct_gather/linux \
        --slurm-setting JobAcctGatherParams=OverMemoryKill --slurm-setting JobAcctGatherFrequency=1 \
        --slurm-setting PreemptType=preempt/partition_prio --slurm-setting PreemptMode=CANCEL \
        --slurm-setting 'PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF'
}
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

rerun_succeeds() {
    rm -f in/a0.tsa.gate
    cbmbatch rerun "$NAME" --local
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

@test "a task that is killed outright is failed in the view, although nobody calls status" {
    submit_and_hold
    touch out/cbmbatch/work/0.1/.a0.h5.01234567.partial
    kill -KILL "$TASK"
    wait_until 20 prints failed view state
    prints killed view cause
    is_gone "$WORKLOAD"
    nothing_partial_in out
    rerun_succeeds
}

@test "so is one from plain sbatch" {
    add in/a0.tsa
    hook in/a0.tsa <<<'kill -KILL $PPID'
    sbatch --array=0 "$SCRIPT" out
    wait_until 20 prints killed view cause
}

@test "a forced rerun is queued when Slurm requeues it, and done again once it is cancelled" {
    add in/a0.tsa
    cbmbatch submit "$NAME" --local
    touch in/a0.tsa.gate
    cbmbatch rerun "$NAME" --only a0.tsa --force
    wait_until 20 prints running view state
    scontrol requeuehold "$(last_job)"
    wait_until 20 prints 3 column attempts
    prints queued view state
    cbmbatch cancel "$NAME"
    prints $'done\t'"${DIGIS[0]}" view 'state, digis'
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

@test "after scancel a task stops by itself, and has recorded how far it came" {
    # The workload gets all but the end of its archive, through a pipe that stays open.
    mkfifo pipe
    hook in/a0.tsa <<END
exec 5<>"$PWD/pipe"
head -c -1000 "\$archive" >&5 &
set -- "\${@:1:\$#-1}" "$PWD/pipe"
END
    submit_and_hold --retries 1
    rm in/a0.tsa.gate
    wait_until 20 test -s out/cbmbatch/work/0.1/progress.json
    scancel "$(last_job)"
    wait_until 20 jobs_have_ended
    prints cancelled view state
    prints 1 view attempts
    # The workload's own exit code: nothing had to be killed.
    prints 'interrupted 75 true' jq -r '"\(.cause) \(.exit_code) \(.timeslices > 0 and .bytes > 0)"' \
        out/cbmbatch/attempts/0.1.result
    [[ $(history timeslices) == [12] && ! -e out/a0.h5 ]]
    nothing_partial_in out
}

@test "a task that runs out of memory is tried again with twice as much" {
    add in/a0.tsa
    hook in/a0.tsa <<'END'
((try > 1)) || exec python3 -c 'import signal; hog = b"x" * (80 << 20); signal.pause()'
END
    cbmbatch submit "$NAME" --retries 1 --wait -- --mem=60
    prints 'out_of_memory NULL' history cause
    prints 120M job_field 0 2 %m
}

@test "preemption is told apart" {
    submit_and_hold -- --nodelist=node1
    sbatch --partition=urgent --nodelist=node1 --exclusive --output=/dev/null --wrap=true
    wait_until 40 prints preempted column cause
}

@test "a requeued job is queued again, and counted once" {
    submit_and_hold
    job=$(last_job)
    scontrol requeuehold "${job}_0"
    wait_until 20 prints queued column state
    run -0 cbmbatch rerun "$NAME"
    [[ $output == *'nothing to submit'* ]]
    rm in/a0.tsa.gate
    # Slurm fails a job that starts again within the second in which it was stopped.
    sleep 1.1
    scontrol release "${job}_0"
    scontrol update job="${job}_0" StartTime=now
    wait_until 90 prints 'done' column state
    prints 'requeued NULL' history cause
    prints "$job $job" history job_id
    prints "${DIGIS[0]}" view digis
}

@test "a verdict that could not be written is recorded later" {
    local plainly=()
    ((EUID != 0)) || plainly=(setpriv --bounding-set=-dac_override)
    submit_and_hold
    job=$(last_job)
    scontrol requeuehold "${job}_0"
    wait_until 20 test -e out/cbmbatch/attempts/0.1.result
    wait_until 20 prints PENDING squeue --noheader --jobs="$job" --format=%T
    chmod a-w out/cbmbatch/attempts
    run "${plainly[@]}" cbmbatch status "$NAME"
    chmod u+w out/cbmbatch/attempts
    cbmbatch status "$NAME"
    prints requeued jq -r .cause out/cbmbatch/attempts/0.1.verdict
    cbmbatch cancel "$NAME"
}

@test "a warning signal leaves the unpacker at work, and makes a simulation save its state" {
    submit_and_hold
    scancel --full --signal=USR1 "$(last_job)"
    kill -USR2 "$TASK" "$WORKLOAD"
    rm in/a0.tsa.gate
    wait_until 20 prints 'done' view state

    NAME=md$NAME
    cbmbatch submit "$NAME" --workload md --output md --particles 256 --steps 1000000000 \
        --thermo-every 1000000 --sweep density=0.5 --cpus 1 -- --signal=B:USR1@60
    wait_until 20 test -s md/cbmbatch/work/0.1/progress.json
    scancel --batch --signal=USR1 "$(last_job)_0"
    wait_until 20 prints interrupted view cause
    [[ $(column message) == *'warning signal'* && -s md/cbmbatch/checkpoints/0/checkpoint ]]
}

# Last, because the node stays away.
@test "the failure of a node is told apart, also if Slurm requeues the job" {
    submit_and_hold -- --nodelist=node2 --cpus-per-task=1
    touch in/a1.tsa.gate
    cbmbatch submit "$NAME" in/a1.tsa -- --no-requeue --nodelist=node2
    started in/a1.tsa
    cbm-sandbox stop "$SANDBOX" node2
    wait_until 20 prints 'queued failed' column state
    prints 'node_failure NULL node_failure' history cause
    cbmbatch cancel "$NAME"
    rm in/*.gate
    cbmbatch rerun "$NAME" --local
    prints "${DIGIS[*]:0:2}" view digis
    nothing_partial_in out
}
