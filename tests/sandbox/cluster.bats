# A sandbox that is up: its cluster, its database, and stopping one service at a time.

load ../helpers
load sandbox

setup_file() {
    sandbox_up --no-plugins --slurm-setting MinJobAge=77 --slurm-setting=defmempercpu=500
}

teardown_file() {
    sandbox_down
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "two idle nodes offer 8 CPUs each, and node1 has two GPUs" {
    prints $'node1 idle 8 gpu:2\nnode2 idle 8 (null)' sinfo --noheader --Node --format='%N %t %c %G'
}

@test "an array of tasks with 8 CPUs runs on both nodes" {
    # shellcheck disable=SC2016
    sbatch --array=0-1 --cpus-per-task=8 --output=%a.out --wrap 'echo $SLURMD_NODENAME; sleep 1'
    wait_until 30 queue_is_empty
    prints $'node1\nnode2' sort 0.out 1.out
}

@test "a job gets the stand-in GPUs" {
    prints 0,1 srun --quiet --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES
}

@test "a batch job has the environment of its submitter, and nothing preloaded" {
    # shellcheck disable=SC2016
    sbatch --output=out --wrap 'echo "$CBM_CONFIG ${LD_PRELOAD-none} $(uname -n)"'
    wait_until 30 prints "$SANDBOX/cbm.cfg ${LD_PRELOAD-none} $(uname -n)" cat out
}

@test "--slurm-setting adds a line, or replaces the default without a complaint" {
    run -0 --separate-stderr scontrol show config
    [[ $output =~ MinJobAge\ +=\ 77\ sec ]]
    [[ $output =~ DefMemPerCPU\ +=\ 500 ]]
    [[ ${stderr-} != *DefMemPerCPU* ]]
}

@test "only the three Slurm daemons have a port, on 127.0.0.1" {
    prints 'tcp 127.0.0.1 tcp 127.0.0.1 tcp 127.0.0.1' listening_addresses "$SANDBOX"
}

@test "mariadb reaches the sandbox in spite of the user's own settings" {
    printf '[client]\nuser=other\npassword=wrong\nsocket=%s/none\n' "$PWD" >.my.cnf
    HOME=$PWD MYSQL_PWD=wrong MYSQL_UNIX_PORT=$PWD/none \
        prints $'cbm@localhost\t'"$(realpath "$SANDBOX")/db/" sql 'SELECT CURRENT_USER(), @@datadir'
}

@test "up has created the schema" {
    prints 0 sql 'SELECT COUNT(*) FROM archive_status'
}

@test "the password is needed, and is only in a private file" {
    password=$(sed -n 's/^password=//p' "$SANDBOX/my.cnf")
    ((${#password} == 32))
    prints 600 stat -c %a "$SANDBOX/my.cnf"
    prints "$SANDBOX/my.cnf" \
        grep -rlF -D skip --exclude-dir=db --exclude='*.lock' -f <(echo "$password") "$SANDBOX"
    for process in $$ $(sandbox_processes "$SANDBOX"); do
        run ! grep -qF -f <(echo "$password") "/proc/$process/"{cmdline,environ}
    done
    run ! mariadb --skip-password cbm -e 'DO 0'
    [[ $output == *"Access denied"* ]]
}

@test "admin.cnf may create databases, and the suite's account may not" {
    run ! sql 'CREATE DATABASE other'
    mariadb --defaults-file="$SANDBOX/admin.cnf" -e 'CREATE DATABASE other'
}

@test "env drops the settings of another cluster" {
    SLURM_CONF=$PWD/other.conf SBATCH_PARTITION=other \
        inside "$SANDBOX" sbatch --test-only --wrap true
}

@test "up again changes nothing, and refuses other options" {
    before=$(cat "$SANDBOX"/run/*.keeper "$SANDBOX/my.cnf")
    cbm-sandbox up "$SANDBOX" --no-plugins --slurm-setting MinJobAge=77 --slurm-setting defmempercpu=500
    run -64 cbm-sandbox up "$SANDBOX" --no-slurm
    [[ $output == *"already up, with other options"* ]]
    prints "$before" cat "$SANDBOX"/run/*.keeper "$SANDBOX/my.cnf"
    prints 1 sql 'SELECT 1'
}

@test "the database stops, and starts with its rows" {
    sql 'CREATE TABLE kept (n INT); INSERT INTO kept VALUES (42)'
    cbm-sandbox stop "$SANDBOX" db
    cbm-sandbox stop "$SANDBOX" db
    run ! sql 'SELECT 1'
    scontrol ping
    cbm-sandbox start "$SANDBOX" db
    cbm-sandbox start "$SANDBOX" db
    prints 42 sql 'SELECT n FROM kept'
}

@test "a database that was killed can be started" {
    server=$(<"$SANDBOX/run/db.pid")
    kill -KILL "$server"
    wait_until 10 all_ended "$server" "$(cut -d ' ' -f 1 "$SANDBOX/run/db.keeper")"
    cbm-sandbox start "$SANDBOX" db
    prints 1 sql 'SELECT 1'
}

@test "a node whose daemon was killed loses its jobs, and can be started" {
    job=$(start_stubborn_job "$SANDBOX" --nodelist=node1)
    kill -KILL "$(<"$SANDBOX/run/node1.pid")"
    wait_until 10 all_ended "$(<stubborn)" "$(cut -d ' ' -f 1 "$SANDBOX/run/node1.keeper")"
    cbm-sandbox start "$SANDBOX" node1
    scancel "$job"
    wait_until 60 queue_is_empty
    prints node1 timeout 60 srun --quiet --nodelist=node1 printenv SLURMD_NODENAME
}

@test "the cluster survives scontrol reconfigure" {
    scontrol reconfigure
    prints $'hello\nhello' timeout 60 srun --quiet --nodes=2 echo hello
    prints 'tcp 127.0.0.1 tcp 127.0.0.1 tcp 127.0.0.1' listening_addresses "$SANDBOX"
}

@test "a job outlives a stop of the controller" {
    job=$(sbatch --parsable --output=out --wrap 'echo started; until [ -e go ]; do sleep 0.1; done')
    wait_until 30 prints started cat out
    controller=$(<"$SANDBOX/run/controller.pid")
    cbm-sandbox stop "$SANDBOX" controller
    all_ended "$controller"
    cbm-sandbox start "$SANDBOX" controller
    prints '' sinfo --noheader --states=unknown --Node
    prints RUNNING job_state "$job"
    touch go
    wait_until 30 prints COMPLETED job_state "$job"
}

@test "a stopped node takes its jobs with it, and works again after start" {
    job=$(start_stubborn_job "$SANDBOX" --nodelist=node2)
    cbm-sandbox stop "$SANDBOX" node2
    all_ended "$(<stubborn)"
    prints node1 srun --quiet --nodelist=node1 printenv SLURMD_NODENAME
    cbm-sandbox start "$SANDBOX" node2
    prints node2 timeout 60 srun --quiet --nodelist=node2 printenv SLURMD_NODENAME
    scancel "$job"
    wait_until 60 queue_is_empty
}
