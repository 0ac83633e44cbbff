# A Slurm that forgets at once, and holds less than the dataset needs.

load batch

setup_file() {
    batch_setup_file --no-plugins --slurm-setting MinJobAge=2 --slurm-setting MaxArraySize=3 \
        --slurm-setting MaxJobCount=12 --slurm-setting JobAcctGatherType=jobacct_gather/linux \
        --slurm-setting JobAcctGatherParams=OverMemoryKill --slurm-setting JobAcctGatherFrequency=1 \
        --slurm-setting PreemptType=preempt/partition_prio --slurm-setting PreemptMode=CANCEL \
        --slurm-setting 'PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF'
}
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

@test "jobs that Slurm has forgotten have ended, and their logs tell why" {
    touch in/a{0,1}.tsa.gate
    add
    cbmbatch submit "$NAME"
    cancel_follow_up
    started in/a0.tsa
    # A task tells the database only after it has started its workload.
    wait_until 20 prints 'running running done' view state
    kill -KILL "$TASK"
    started in/a1.tsa
    scancel "$(last_job)_1"
    wait_until 40 prints '' squeue --noheader --states=all
    prints 'running failed done' view state

    prints 'lost cancelled null' column cause
    prints 'failed cancelled done' view state
    nothing_partial_in out
}

@test "what exceeds MaxArraySize and MaxJobCount runs unattended, and no more at once than allowed" {
    for copy in {3..11}; do twin_archive in/a2.tsa "in/a$copy.tsa"; done
    touch in/a{0..11}.tsa.gate
    add
    run -0 cbmbatch submit "$NAME" --cpus 1 --max-running 2
    [[ $output == *'3 did not fit, and job'*MaxJobCount* ]]
    started in/a0.tsa
    started in/a1.tsa
    run -0 cbmbatch status "$NAME"
    [[ $output == *'3 pending, 7 queued, 2 running'*'planned     3'* ]]
    # Otherwise the rest would lose its --max-running.
    run -0 cbmbatch rerun "$NAME"
    [[ $output == *'leaving 3 to job'*'nothing to submit'* ]]

    rm in/*.gate
    wait_until 120 test -e out/a11.h5
    wait_until 30 prints 'done' sql "SELECT DISTINCT state FROM archive_status WHERE dataset = '$NAME'"
    prints '1 1 1 1 1 1 1 1 1 1 1 1' view attempts
    prints $((DIGIS[0] + DIGIS[1] + 10 * DIGIS[2])) jq .digis <(cbmbatch status "$NAME" --json)
    prints 2 sql "SELECT MAX((SELECT COUNT(*) FROM attempts b WHERE b.dataset_id = a.dataset_id
                              AND a.started_at BETWEEN b.started_at AND b.finished_at))
                  FROM attempts a JOIN datasets ON id = dataset_id WHERE name = '$NAME'"
}

# The seeded fault test has the other faults under these limits.
@test "a time limit, a memory limit and preemption are still told apart, and retried" {
    for copy in {3..11}; do twin_archive in/a2.tsa "in/a$copy.tsa"; done
    for archive in in/a{0,1}.tsa; do hook "$archive" <<<'((try > 1)) || exec sleep 600'; done
    hook in/a2.tsa <<'END'
((try > 1)) || exec python3 -c 'import signal; hog = b"x" * (160 << 20); signal.pause()'
END
    add
    wait_until 40 prints '' squeue --noheader --states=all
    run -0 cbmbatch submit "$NAME" --cpus 1 --retries 1 -- --mem=120 --time=5
    [[ $output == *'did not fit'*MaxJobCount* ]]
    started in/a0.tsa
    started in/a1.tsa
    scontrol update job="$(job_field 0 1 %i)" EndTime=now+1seconds
    wait_until 90 prints "$(job_field 1 1 %i)" squeue --noheader --name="$NAME" --format=%i
    sbatch --partition=urgent --nodelist="$(job_field 1 1 %N)" --exclusive --output=/dev/null --wrap=true
    wait_until 120 prints 'done' sql "SELECT DISTINCT state FROM archive_status WHERE dataset = '$NAME'"
    prints '2 2 2 1 1 1 1 1 1 1 1 1' view attempts
    [[ $(history cause) == 'time_limit NULL preempted NULL out_of_memory NULL '* ]]
}
