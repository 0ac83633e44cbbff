# What a job leaves on its node: shared memory, GPUs and an open attempt.
# shellcheck disable=SC2016

load plugins

setup_file() {
    plugins_setup_file --slurm-setting KillWait=1 --slurm-setting JobAcctGatherFrequency=1 \
        --slurm-setting JobAcctGatherType=jobacct_gather/linux \
        --slurm-setting JobAcctGatherParams=OverMemoryKill
    cc -D_GNU_SOURCE -shared -fPIC "$BATS_TEST_DIRNAME/nvml_stand_in.c" -o "$BATS_FILE_TMPDIR/nvml.so"
}
teardown_file() { sandbox_down; }
setup() { plugins_setup; }
teardown() {
    [[ ! -e stranger ]] || kill "$(<stranger)" || true
    plugins_teardown
}

# use_nvml [SETTINGS]: the files gpu0 and gpu1 list the GPUs' processes.
use_nvml() {
    cp "$BATS_FILE_TMPDIR/nvml.so" .
    touch gpu0 gpu1
    set_site gpus "{ nvml_library = \"$PWD/nvml.so\"; ${1-} }"
}

# Starts a process that belongs to no job, and writes its id to the file `stranger`.
start_stranger() {
    sleep 600 >/dev/null 2>&1 3>&- &
    echo $! >stranger
}

@test "a job with any option has a private folder in shared memory, until its end" {
    run -0 job --cbm-skip-init sh -c 'stat -c "%a %u" $CBM_SHM_DIR; stat -f -c %T $CBM_SHM_DIR'
    [[ $output == "700 $(id -u)"$'\ntmpfs' ]]
    nothing_is_left
    run -0 job --cbm-backend=cpu --nodes=2 sh -c 'touch $CBM_SHM_DIR/file && echo $CBM_SHM_DIR'
    [[ ${lines[0]} != "${lines[1]}" && ! -e ${lines[0]} && ! -e ${lines[1]} ]]
}

@test "after scancel --signal=KILL the folder is gone, and no link in it was followed" {
    mkdir precious
    touch precious/file
    id=$(sbatch --parsable --cbm-hardware=W0F1 --cbm-gpus=1 --wrap '
        trap "" TERM; here=$PWD; cd $CBM_SHM_DIR
        mkdir -p a/b && ln -s $here/precious link && ln -s $here/precious a/b/link && chmod 0 a/b a
        echo $CBM_SHM_DIR >$here/folder; sleep 600')
    wait_until 40 test -s folder
    [[ -L $(<folder)/link ]]
    scancel --signal=KILL "$id"
    wait_until 40 queue_is_empty
    [[ ! -e $(<folder) && -e precious/file ]]
    job --immediate=20 --cbm-hardware=W0F1 --cbm-gpus=2 true
}

@test "five one-GPU tasks on two GPUs never share one" {
    sbatch --array=0-4 --cbm-gpus=1 --wrap '
        mkdir in-use.$CUDA_VISIBLE_DEVICES || touch shared
        echo $CUDA_VISIBLE_DEVICES >>seen
        until [ -e go ]; do sleep 0.05; done
        rmdir in-use.$CUDA_VISIBLE_DEVICES'
    wait_until 40 prints $'0\n1' sort seen
    prints 3 wc -l < <(squeue --noheader --array --states=PENDING)
    prints "$(squeue --noheader --states=RUNNING --format=%A | sort)" \
        sort < <(cbmbatch licenses --json | jq '.[] | select(.kind == "gpu") | .job')
    touch go
    wait_until 60 queue_is_empty
    prints 5 wc -l <seen
    [[ ! -e shared ]]
    prints 5 grep -c 'cbm-prolog.*GPU checks skipped: no NVML' "$LOG"
}

@test "the epilog ends the job's own processes on its GPUs and no others, and records the state" {
    use_nvml
    start_stranger
    hold first --cbm-gpus=2
    running first
    SLURM_JOB_ID=$(<first) sleep 600 3>&- &
    own=$!
    wait_until 10 grep -qa "SLURM_JOB_ID=$(<first)" "/proc/$own/environ"
    echo $own >gpu0
    cp stranger gpu1
    release first
    wait $own || (($? == 137))
    kill -0 "$(<stranger)"
    prints 'CLEAN DIRTY' states node1:gpu0 node1:gpu1

    refused_job "GPU 1 of node1 holds the stray process $(<stranger)" --cbm-gpus=2
    kill "$(<stranger)"
}

@test "the site's reset runs after the job, and GPUs can be named by UUID" {
    write_script reset <<<"echo \$1 >>'$PWD/resets'; [[ \$1 == GPU-7 ]]"
    use_nvml "reset_program = \"$PWD/reset\";"
    sed -i 's/gpus = 2;/& gpu_uuids = ["GPU-7", "GPU-5"];/' "$SANDBOX/hardware.cfg"
    mv gpu0 gpu7
    mv gpu1 gpu5
    job --cbm-gpus=2 test ! -e resets
    prints $'GPU-7\nGPU-5' cat resets
    prints 'CLEAN DIRTY' states node1:gpu0 node1:gpu1
    run -0 cbm-prolog --check node1
    [[ $output == *"GPU 1 answers; processes: none"*"the database answers" ]]
    rm reset
    run -78 cbm-prolog --check node1
    [[ $output == *"gpus.reset_program: cannot run $PWD/reset"* ]]
}

@test "a GPU that cannot list its processes is used, and stays dirty" {
    use_nvml
    chmod +x gpu1
    job --cbm-gpus=2 true
    prints 'CLEAN DIRTY' states node1:gpu0 node1:gpu1
    cbm-prolog --check node1 | grep 'GPU 1 answers; processes: unknown'
}

@test "MIG devices neither drain the node nor get the whole GPU's processes or reset" {
    write_script reset <<<"echo \$1 >>'$PWD/resets'"
    use_nvml "reset_program = \"$PWD/reset\";"
    # Slurm's two devices are parts of one GPU, on which a third part is in use.
    touch mig
    echo 0 >visible
    start_stranger
    cp stranger gpu0
    job --cbm-gpus=2 true
    [[ ! -e resets ]]
    prints 'DIRTY DIRTY' states node1:gpu0 node1:gpu1
    run -78 cbm-prolog --check node1
    [[ $output == *'a node with MIG devices needs gpu_uuids'* ]]

    sed -i 's/gpus = 2;/& gpu_uuids = ["MIG-7", "MIG-5"];/' "$SANDBOX/hardware.cfg"
    touch gpu7 gpu5
    job --cbm-gpus=2 true
    prints 'CLEAN CLEAN' states node1:gpu0 node1:gpu1
    cp stranger gpu5
    refused_job 'GPU 1 of node1 holds the stray process' --cbm-gpus=2
}

@test "a GPU that the driver no longer counts is not taken for another" {
    use_nvml
    echo 0 >visible
    run -69 cbm-prolog --check node1
    [[ $output == *'GPU 1 does not answer'* ]]
}

@test "without the inventory's UUIDs no GPU is reset or called clean" {
    write_script reset <<<"touch '$PWD/resets'"
    use_nvml "reset_program = \"$PWD/reset\";"
    job --cbm-gpus=1 rm "$SANDBOX/hardware.cfg"
    [[ ! -e resets ]]
    prints 'DIRTY DIRTY' states node1:gpu0 node1:gpu1
}

@test "--check warns of files that others can change, and of a password that they can read" {
    install -m 644 "$SANDBOX/my.cnf" open.cnf
    install -m 757 /bin/true init
    install -m 757 /bin/true closer
    use_nvml
    chmod o+w nvml.so
    set_site cbmbatch "\"$PWD/closer\""
    set_site database "{ option_file = \"$PWD/open.cnf\"; }"
    set_site boards "{ init_program = \"$PWD/init\"; }"
    chmod go-w "$SANDBOX"/{cbm-site,hardware}.cfg
    run -0 cbm-prolog --check node1
    prints "$PWD/init $PWD/nvml.so $PWD/closer $PWD/open.cnf" xargs < <(grep -oP '^warning: .*change \K.*' <<<"$output")
}

@test "a relative path to NVML starts at the settings' folder, and not at the current one" {
    install -D "$BATS_FILE_TMPDIR/nvml.so" "$SANDBOX/own/nvml.so"
    touch "$SANDBOX"/own/gpu{0,1}
    set_site gpus '{ nvml_library = "own/nvml.so"; }'
    run -0 cbm-prolog --check node1
    [[ $output == *'GPU 1 answers'* ]]
}

@test "a GPU that does not answer drains the node" {
    use_nvml
    rm gpu1
    run -69 cbm-prolog --check node1
    id=$(sbatch --parsable --cbm-gpus=2 --wrap 'touch ran')
    wait_until 40 prints node1 sinfo --noheader --list-reasons --format=%N
    scancel "$id"
    wait_until 40 queue_is_empty
    scontrol update NodeName=node1 State=RESUME
    grep -q 'outcome=broken-node.*GPU 1 does not answer: GPU is lost' "$LOG"
    [[ ! -e ran ]]
}

# add_stalling NAME COMMAND: a dataset whose unpacker reports some progress, writes its task's
# process id to the file `task`, and then becomes that command.
add_stalling() {
    mkdir in slow
    cbmunpack synth -o in/a.tsa --readout mcbm2022 --timeslices 2 &>/dev/null
    cp "$CBM_BIN/cbmbatch" slow
    write_script slow/cbmunpack <<END
[[ " \$* " != *' -o /'* ]] || {
    echo '{"archive_bytes": 4711, "timeslices": 1}' >"\$CBM_SHM_DIR/progress.json"
    echo \$PPID >"$PWD/task"
    exec $2
}
exec "$CBM_BIN/cbmunpack" "\$@"
END
    slow/cbmbatch add "$1" in --output out --readout mcbm2022
}

attempt_of() {
    sql "SELECT state, cause, bytes, timeslices FROM attempts
         WHERE dataset_id = (SELECT id FROM datasets WHERE name = '$1')"
}

@test "the epilog closes the attempt of a task that was killed, with how far it came" {
    add_stalling killed 'sleep 600'
    # The shell keeps the job alive after the task, so that the cause can come only from Slurm.
    id=$(sbatch --parsable --cbm-dataset=killed --wrap 'cbmbatch task "$CBM_DATASET_DIR"; sleep 600')
    wait_until 40 test -s task
    wait_until 40 prints running sql 'SELECT state FROM archive_status'
    kill -KILL "$(<task)"
    scancel --signal=KILL "$id"
    wait_until 40 prints $'cancelled\tcancelled\t4711\t1' attempt_of killed
}

@test "the epilog closes the attempt of a task that Slurm killed for its memory, and frees the folder" {
    add_stalling hungry "python3 -c 'import signal; hog = b\"x\" * (80 << 20); signal.pause()'"
    sbatch --mem=60 --cbm-dataset=hungry "$BATS_TEST_DIRNAME/../../jobs/unpack.sbatch"
    wait_until 40 queue_is_empty
    prints $'failed\tout_of_memory\t4711\t1' attempt_of hungry
    nothing_is_left
}

@test "what a crashed node has left is swept by the next job" {
    write_script cbmbatch <<<"echo \"\$* \$(env | cut -d= -f1 | grep -v '^\(_\|PWD\|SHLVL\)$' | sort | xargs)\" >'$PWD/call'"
    set_site cbmbatch "\"$PWD/cbmbatch\""
    hold first --cbm-hardware=W0F1
    running first
    id=$(<first)
    cp "$SANDBOX/spool/cbm-node1/jobs/$id" note
    release first
    # A real crash leaves these, and another slurmd.
    sed 's/^slurmd=.*/slurmd=0/' note >"$SANDBOX/spool/cbm-node1/jobs/999998"
    echo damaged >"$SANDBOX/spool/cbm-node1/jobs/999997"
    mkdir "$(shm_parent)"/99999{8,9}
    touch "$(shm_parent)"/99999{8,9}/file
    job --cbm-hardware=W0F2 true
    nothing_is_left
    prints "task-ended $(shm_parent)/999998 NODE_FAIL PATH SLURM_CONF" cat call
    prints 'W0F0 W0F2|W0F1 W0F3' inits
}

@test "a node that loses power in a job comes back clean, with the board dirty" {
    job --cbm-hardware=W1F0 true
    hold first --cbm-hardware=W1F1 --cbm-skip-init
    running first
    cbm-sandbox stop "$SANDBOX" node1
    scontrol update NodeName=node1 State=DOWN Reason=test
    [[ -d $(shm_parent)/$(<first) ]]
    cbm-sandbox start "$SANDBOX" node1
    scontrol update NodeName=node1 State=RESUME || true
    job --cbm-hardware=W1F0 true
    nothing_is_left
    prints 'W0F47 W1F1|W1F1' inits
}
