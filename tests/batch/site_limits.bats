# The limits of partitions, QOS and associations, with a real slurmdbd, and a site's own policy.
# shellcheck disable=SC2016 # hooks and commands expand their own text

load batch

setup_file() {
    batch_setup_file --no-plugins --accounting \
        --slurm-setting 'PartitionName=small Nodes=ALL MaxTime=7 MaxCPUsPerNode=3 MaxMemPerNode=1000 DefMemPerCPU=200' \
        --slurm-setting 'PartitionName=lean Nodes=ALL MaxMemPerCPU=100 DefMemPerCPU=100' \
        --slurm-setting 'PartitionName=picky Nodes=ALL' --slurm-setting 'PartitionName=closed Nodes=ALL State=DOWN' \
        --slurm-setting 'PartitionName=theirs Nodes=ALL AllowAccounts=other' \
        --slurm-setting AccountingStorageEnforce=associations,limits,qos,safe
    add_qos <<'END'
tight MaxWall=5 MaxTRES=cpu=2,mem=700M
strict MaxTRESPerAccount=cpu=2 Flags=DenyOnLimit
gpu MinTRES=gres/gpu=1 MaxWall=3
roomy MaxWall=60
paused MaxJobsPerUser=0
brief GrpTRESRunMins=cpu=12 GrpWall=9 GrpTRES=billing=5
none MaxSubmitJobsPerUser=0
END

    # In the partition "picky", jobs need memory per CPU, a time and --tmp=0.
    cat >"$SANDBOX/job_submit.lua" <<'END'
function slurm_job_submit(job)
    if job.comment == "reroute" then job.qos = "roomy" end
    if job.partition == "picky" and (job.min_mem_per_cpu == nil or job.time_limit == slurm.NO_VAL
                                     or job.pn_min_tmp_disk ~= 0) then
        slurm.log_user("give --mem-per-cpu, --time and --tmp=0")
        return slurm.ERROR
    end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
    echo JobSubmitPlugins=lua >>"$SANDBOX/slurm.conf"
    cbm-sandbox stop "$SANDBOX" controller
    cbm-sandbox start "$SANDBOX" controller
}
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

# asked NAME: the CPUs, memory and time of the newest job of that name.
asked() {
    squeue --noheader --states=all --name="$1" --sort=i --format='%c %m %l' | tail -n 1
}

@test "default requests fit the limits of the partition and of the QOS" {
    add in/a0.tsa
    cbmbatch submit "$NAME" -- --hold --partition=small
    prints '3 1000M 7:00' asked "$NAME"
    prints '1 1000M 7:00' asked "$NAME.follow-up"
    cbmbatch cancel "$NAME"
    cbmbatch submit lean in/a0.tsa --output lean --readout mcbm2022 --wait -- --partition=lean
    [[ $(asked lean) == *' 800M '* ]]
    run -0 cbmbatch submit "$NAME" --dry-run -- --qos=strict
    [[ $output == *' --cpus-per-task=2 '* ]]

    cbmbatch submit "$NAME" --wait --after-ok 'touch after' -- --partition=small --qos=tight
    prints '2 700M 5:00' asked "$NAME"
    wait_until 30 test -e after
}

@test "they fit those of association and account, unless a QOS or a site's plugin overrides them" {
    set_limits account cbm MaxWall=4 GrpTRES=cpu=3
    add in/a0.tsa
    run -0 cbmbatch submit "$NAME" --dry-run
    [[ $output == *' --cpus-per-task=3 --time=4 '* ]]
    run -0 cbmbatch submit "$NAME" --dry-run -- --qos=roomy
    [[ $output == *' --cpus-per-task=3 --time=10 '* ]]
    run -69 cbmbatch submit "$NAME" -- --time=30
    [[ $output == *'30 minutes, but the limit is 4 (MaxWall of your association with cbm)'* ]]
    cbmbatch submit "$NAME" --wait -- --time=30 --comment=reroute
    set_limits account root GrpTRES=cpu=2
    run -0 cbmbatch rerun "$NAME" --only a0.tsa --force --dry-run
    [[ $output == *' --cpus-per-task=2 '* ]]
    set_limits account root GrpTRES=cpu=-1
    set_limits account cbm MaxWall=-1 GrpTRES=cpu=-1
}

@test "a job that would wait for ever is refused at once, with limit and remedy, and costs no attempt" {
    add in/a0.tsa
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086 # several words
        run -69 timeout 60 cbmbatch submit "$NAME" --wait $options
        # shellcheck disable=SC2053 # a pattern
        [[ $output == *$message* && $output != *'when there is room'* ]]
    done <<'END'
--cpus 9|9 CPUs, but the limit is 8 (the largest node of partition main)*give --cpus 8
-- --qos=tight --time=6|6 minutes, but the limit is 5 (MaxWall of QOS tight)*give -- --time=5
-- --qos=tight --mem=1G|1024 MB of memory, but the limit is 700*give -- --mem=700
-- --partition=small --time=8|MaxTime of partition small
-- --qos=gpu|0 GPUs, but the minimum is 1 (MinTRESPerJob of QOS gpu)*give --gpus 1
--cpus 3 -- --qos=strict|MaxCpuPerAccount*limit is 2 (MaxTRESPerAccount of QOS strict)*give --cpus 2
-- --qos=paused|1 running jobs, but the limit is 0 (MaxJobs of QOS paused)
-- --qos=brief --time=4|16 CPU minutes, but the limit is 12 (GrpTRESRunMins of QOS brief)
--cpus 1 -- --qos=brief --time=10|10 minutes, but the limit is 9 (GrpWall of QOS brief)
--cpus 6 -- --qos=brief --time=1|6 billing units, but the limit is 5 (GrpTRES of QOS brief)
-- --partition=theirs|not?permitted
-- --qos=none|at most 0 jobs
END
    prints 0 column attempts
    wait_until 20 queue_is_empty

    # These can start: later, or in the other partition.
    for options in --partition=closed '--partition=small,main --time=8'; do
        # shellcheck disable=SC2086 # several words
        cbmbatch submit "$NAME" -- --begin=now+1hour $options
        cbmbatch cancel "$NAME"
    done
}

@test "--wait and status report a job that a later limit keeps from ever starting" {
    set_limits qos shrinking MaxTRESPerUser=cpu=4
    add in/a0.tsa
    cbmbatch submit "$NAME" -- --hold --qos=shrinking
    set_limits qos shrinking MaxTRESPerUser=cpu=2
    scontrol release "$(last_job)"
    run -75 timeout 60 cbmbatch submit "$NAME" --wait
    [[ $output == *'can never start'*'limit is 2 (MaxTRESPerUser of QOS shrinking)'*cancel*'--cpus 2'* ]]
    prints true jq .outlook.stuck <(cbmbatch status "$NAME" --json)
    [[ $(cbmbatch status) == *"$NAME "*'will never start'* ]]
}

@test "retries and --after-ok happen where jobs need a GPU and little time, also without slurmdbd" {
    hook in/a0.tsa <<<'((try > 1)) || kill -SEGV $$'
    touch in/a0.tsa.gate
    add in/a0.tsa
    cbmbatch submit "$NAME" --gpus 1 --backend cpu --retries 1 --after-ok 'touch after' -- --qos=gpu
    cbm-sandbox stop "$SANDBOX" accounting
    rm in/a0.tsa.gate
    run wait_until 90 test -e after
    cbm-sandbox start "$SANDBOX" accounting
    [[ -e after ]]
    prints 'crashed NULL' history cause
    prints 3:00 job_field 0 2 %l
}

@test "where a site's plugin has demands of its own, all jobs meet them as the tasks do" {
    hook in/a0.tsa <<<'((try > 1)) || kill -SEGV $$'
    add in/a0.tsa
    run -69 cbmbatch submit "$NAME" -- --partition=picky
    [[ $output == *'give --mem-per-cpu'* ]]
    cbmbatch submit "$NAME" --retries 1 --after-ok 'touch after' -- --partition=picky --tmp=0
    wait_until 60 test -e after
    prints 'crashed NULL' history cause
}

@test "doctor tries the real requests, and leaves no job behind" {
    add
    run -0 cbmbatch doctor "$NAME" -- --qos=tight
    [[ $output == *'at most 5 minutes (MaxWall of QOS tight)'*'--cpus-per-task=2 --time=5 --mem=700'* ]]
    [[ $output == *'ok       follow-up'* ]]
    run -69 cbmbatch doctor "$NAME" --cpus 3 -- --qos=tight
    [[ $output == *'PROBLEM  sbatch'*'3 CPUs, but the limit is 2'*'give --cpus 2'* ]]
    run -69 cbmbatch doctor -- --qos=gpu
    cbmbatch doctor --gpus 1 -- --qos=gpu

    cat "$CBM_CONFIG" - <<<'slurm = { follow_up_options = ["--time=6"]; };' >site.cfg
    CBM_CONFIG=site.cfg run -69 cbmbatch doctor -- --qos=tight
    [[ $output == *'PROBLEM  follow-up'*'6 minutes'*follow_up_options* ]]
    queue_is_empty
}
