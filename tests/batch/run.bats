# A run from submission to the last rerun, on real Slurm and MariaDB.
# shellcheck disable=SC2154 # bats sets stderr

load batch

setup_file() { batch_setup_file; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

@test "a cut-off archive fails with its cause, and is rerun alone after its repair" {
    mv in/a1.tsa whole
    head -c -1000 whole >in/a1.tsa
    age in/a1.tsa
    run -65 cbmbatch submit "$NAME" in --output out --readout mcbm2022 --wait
    [[ $output == *'2 done, 1 failed'*'1 truncated'*'a1.tsa: cut off'*"cbmbatch rerun $NAME"* ]]
    prints 'done failed done' view state
    prints "${DIGIS[0]} NULL ${DIGIS[2]}" view digis
    prints 'NULL truncated NULL' view cause
    [[ ! -e out/a1.h5 ]]
    run -0 cbmbatch logs "$NAME"
    [[ $output == *'cbmunpack: '*'cut off'* && $output != *a0.tsa* ]]
    prints "$PWD/in/a1.tsa" jq -r '.archives[].path' <(cbmbatch status "$NAME" --failed --json)

    run -0 cbmbatch rerun "$NAME"
    [[ $output == *'skipping 1 archive'* ]]
    cp -p whole in/a1.tsa
    cbmbatch rerun "$NAME" --wait
    prints '1 2 1' view attempts
    prints "${DIGIS[*]}" view digis
    prints "${DIGIS[*]}" column digis
    prints $((DIGIS[0] + DIGIS[1] + DIGIS[2])) jq .digis <(cbmbatch status "$NAME" --json)
    prints "${DIGIS[1]}" digis_in out/a1.h5
    nothing_partial_in out
}

@test "an attempt records its job, node, times and counters" {
    cbmbatch submit "$NAME" in/a0.tsa --output out --readout mcbm2022 --backend cpu --cpus 3 --wait
    wait_until 20 prints COMPLETED job_state "$(last_job)"
    prints "0 0 cpu 3 $(stat -c %s in/a0.tsa) $(stat -c %s out/a0.h5) 1 1 3 0" tr '\t' ' ' < <(
        sql "SELECT task_id, exit_code, backend, timeslices, bytes, output_bytes,
                    node IN ('node1', 'node2'),
                    queued_at <= started_at AND started_at <= finished_at
                        AND finished_at BETWEEN UTC_TIMESTAMP() - INTERVAL 1 MINUTE AND checked_at,
                    JSON_EXTRACT(summary, '$.threads'), JSON_EXTRACT(summary, '$.bad_size')
             FROM attempts NATURAL JOIN summaries JOIN datasets ON id = dataset_id
             WHERE name = '$NAME'"
    )
}

@test "a job from plain sbatch shows like any other, and does not repeat what is done" {
    add
    job=$(sbatch --parsable --hold --array=0-1 "$SCRIPT" out)
    scontrol release "${job}_0"
    wait_until 20 prints 'done queued pending' column state
    scontrol release "${job}_1"
    wait_until 20 prints 'done done pending' view state

    sbatch --array=0-3 "$SCRIPT" "$PWD/out"
    wait_until 20 queue_is_empty
    prints "${DIGIS[*]}" view digis
    prints '1 1 1' column attempts
    grep -q 'has no input 3: its indices are 0-2' slurm-*_3.out
}

@test "so does one for what a local run has left" {
    truncate --size=-100 in/a1.tsa && age in/a1.tsa
    add in/a[01].tsa
    run -65 cbmbatch submit "$NAME" --local
    sbatch --hold --array=0-1 "$SCRIPT" out
    prints 'done queued' column state
}

@test "plain sbatch without an array or a dataset says what is missing" {
    add
    sbatch --output=no-array.out "$SCRIPT" out
    sbatch --output=no-dataset.out --array=0 "$SCRIPT" in
    wait_until 20 queue_is_empty
    grep -q 'give sbatch --array' no-array.out
    grep -q 'in holds no dataset' no-dataset.out
    prints 'pending pending pending' column state
}

@test "options reach Slurm, and a queued task shows why it waits" {
    add
    cbmbatch submit "$NAME" --gpus 1 -- --hold --time 7 --job-name=mine
    prints '4 7:00' squeue --noheader --name=mine --format='%c %l'
    [[ $(squeue --noheader --name=mine --format=%b) == *gpu*1 ]]
    # The small job behind the array takes none of that.
    prints '1 10:00 N/A' squeue --noheader --name="$NAME.follow-up" --format='%c %l %b'
    prints 'queued queued queued' view state
    SQUEUE_PARTITION=none SQUEUE_NAMES=other run -0 cbmbatch status "$NAME"
    [[ $output == *'3 queued'*JobHeldUser* || $output == *'3 queued'*JobHeldAdmin* ]]
}

@test "time and memory follow from the archives' sizes unless they are given" {
    cp in/a0.tsa big.tsa
    truncate -s 12000000000 big.tsa
    add in/a1.tsa
    run -0 cbmbatch submit "$NAME" --dry-run
    [[ $output == *' --time=10 --mem=1024 '* ]]
    run -0 cbmbatch submit "$NAME" big.tsa --dry-run
    [[ $output == *' --time=30 --mem=4096 '* ]]
    run -0 cbmbatch submit "$NAME" --dry-run --cpus 9
    [[ $output == *'could never start'*'9 CPUs'*'--cpus 8'* ]]
    run -0 cbmbatch submit packed big.tsa -o packed --readout mcbm2022 --format rra --compress --dry-run
    [[ $output == *' --mem=5632 '* ]]
    run -0 cbmbatch submit "$NAME" big.tsa --dry-run -- -t 5 --mem-per-cpu=100
    [[ $output == *' --time=5 --mem-per-cpu=100 '* && $output != *--mem=* ]]
}

@test "the configuration's options reach Slurm too, before the user's" {
    cp "$CBM_CONFIG" site.cfg
    echo 'slurm = { sbatch_options = ["--hold", "--comment=site", "--time=5"];
                    follow_up_options = ["--time=3"]; };' >>site.cfg
    add
    CBM_CONFIG=site.cfg cbmbatch submit "$NAME" -- --time=9
    prints 'site 9:00' squeue --noheader --name="$NAME" --format='%k %l'
    prints 'site 3:00' squeue --noheader --name="$NAME.follow-up" --format='%k %l'
}

@test "what sbatch refuses costs no attempt" {
    add
    run -69 cbmbatch submit "$NAME" -- --partition=none
    [[ $output == *'invalid partition'* ]]
    for option in --array=0-1 -a0 --wait --wrap=true -Mother stray; do
        run -64 cbmbatch submit "$NAME" -- "$option"
        [[ $output == *"$option"* ]]
    done
    prints 'pending pending pending' column state
    prints '0 0 0' view attempts
}

@test "--dry-run prints the sbatch command and changes nothing" {
    run -0 --separate-stderr cbmbatch submit "$NAME" in --output out --readout mcbm2022 --dry-run
    [[ $output == 'sbatch --parsable --array=0-2 '* && $stderr == *'expecting about'* ]]
    [[ ! -e out ]]
    prints '' view state

    add in/a0.tsa
    run -0 cbmbatch submit "$NAME" in --dry-run
    [[ $output == *--array=0-2* ]]
    prints pending column state
    queue_is_empty
}

@test "a user's text stays text in SQL, in the shell and in Slurm's file patterns" {
    # shellcheck disable=SC2016 # nothing is to be expanded
    local odd=' $(touch x) `y` "q'\'' %j %n *;é😀' hostile="a'); DROP TABLE datasets; -- é" folder
    mkdir "in$odd"
    cp -p in/a0.tsa "in$odd/-$odd"$'\\\n.tsa'
    for folder in "out$odd" "out\\$odd"; do
        cbmbatch submit "$hostile" "in$odd" --output "$folder" --readout mcbm2022 --wait
        output=$(cbmbatch status "$hostile" --json | jq -r '.archives[0].output')
        [[ $output == "$PWD/$folder/-$odd"$'\\\n.h5' ]]
        prints "$output" sql "SET NAMES utf8mb4;
                              SELECT output FROM archive_status WHERE dataset LIKE '%DROP%'"
        prints "${DIGIS[0]}" digis_in "$output"
        ls "$folder"/cbmbatch/logs/slurm*.log

        rm "$output"
        sbatch --array=0 "$SCRIPT" "$folder"
        wait_until 20 queue_is_empty
        [[ -s $output ]]
        grep -q '1 done' "$folder/cbmbatch/logs/follow-up.log"
        cbmbatch remove "$hostile"
    done
    [[ ! -e x ]]
}

@test "cancel stops queued and running tasks, and submit starts them again" {
    touch in/a{0,1,2}.tsa.gate
    add
    cbmbatch submit "$NAME" --cpus 8
    started in/a0.tsa
    wait_until 20 prints 'running running queued' column state
    run -75 cbmbatch remove "$NAME"
    run -75 cbmbatch exclude "$NAME" a2.tsa

    cbmbatch cancel "$NAME" --only a2.tsa
    prints 'running running cancelled' view state
    cbmbatch cancel "$NAME"
    prints 'cancelled cancelled cancelled' view state
    wait_until 20 queue_is_empty
    is_gone "$WORKLOAD"
    prints 'cancelled cancelled cancelled' column state

    rm in/*.gate
    cbmbatch submit "$NAME" --wait
    prints '2 2 2' view attempts
    nothing_partial_in out
}

@test "cancel also stops all jobs from plain sbatch" {
    add
    job=$(sbatch --parsable --hold --array=0-1 "$SCRIPT" out)
    sbatch --hold --array=1 "$SCRIPT" out
    scontrol show job "$job" | grep -q 'unpack.sbatch out' ||
        skip "this Slurm does not show a script's arguments"
    cbmbatch cancel "$NAME"
    queue_is_empty
    prints 'cancelled cancelled pending' column state
}

@test "--watch shows the status until the last task has ended" {
    touch in/a0.tsa.gate
    add in/a0.tsa
    cbmbatch submit "$NAME"
    started in/a0.tsa
    cbmbatch status "$NAME" --watch --json >watched 3>&- &
    wait_until 20 test -s watched
    rm in/a0.tsa.gate
    wait $!
    prints 'running done' paste -sd ' ' < <(jq -r '.archives[0].state' watched | uniq)
}

@test "scancel of a single waiting task is noticed, although Slurm keeps no record of it" {
    add
    cbmbatch submit "$NAME" -- --hold
    scancel "$(last_job)_1"
    prints 'queued cancelled queued' column state
}
