# The state of boards: who gets them, when they are initialised, and what a failure leaves.
# shellcheck disable=SC2016

load plugins

setup_file() { plugins_setup_file; }
teardown_file() { sandbox_down; }
setup() { plugins_setup; }
teardown() { plugins_teardown; }

# use_init SETTINGS: the init program is the script on standard input.
use_init() {
    write_script init
    set_site boards "{ init_program = \"$PWD/init\"; ${1-} }"
}

@test "by default the dirty neighbours are initialised, in one call" {
    job --cbm-hardware='W0F[3-4],W1F0' true
    prints 'W0F2 W0F5 W0F47 W1F1' inits
    prints 'CLEAN DIRTY DIRTY CLEAN' states W0F{2,3,4,5}
    job --cbm-hardware=W0F3 true
    job --cbm-hardware=W0F3 true
    prints 'W0F2 W0F5 W0F47 W1F1|W0F4' inits
    job --cbm-hardware=W0F2 true
    prints 'CLEAN DIRTY CLEAN' states W0F{1,2,3}
    grep -Eq "cbm-prolog node=node1 job=[0-9]+ user=$(id -un) licenses=W0F2(:1)? initialised=W0F1,W0F3 outcome=prepared duration=[0-9.]+ms$" "$LOG"
    prints 8 wc -l <"$LOG"
}

@test "an init holds for a day, or as long as the site says" {
    job --cbm-hardware=W0F11 true
    sql "UPDATE licenses SET init_time = UTC_TIMESTAMP() - INTERVAL 25 HOUR WHERE license = 'W0F10';
         UPDATE licenses SET init_time = UTC_TIMESTAMP() - INTERVAL 23 HOUR WHERE license = 'W0F12'"
    job --cbm-hardware=W0F11 true
    set_site boards '{ init_program = "run/init-boards"; init_valid_seconds = 3600; }'
    job --cbm-hardware=W0F11 true
    prints 'W0F10 W0F12|W0F10|W0F12' inits
}

@test "--cbm-skip-init initialises none, and --cbm-force-init all" {
    prints 'CBM_INIT=SKIP CBM_LICENSES=W0F1 CBM_NEIGHBOUR_LICENSES=' \
        variables --cbm-hardware=W0F1 --cbm-skip-init
    prints '' inits
    job --cbm-hardware=W0F1 true
    prints 'CBM_INIT=FORCE CBM_LICENSES=W0F1 CBM_NEIGHBOUR_LICENSES=W0F0,W0F2' \
        variables --cbm-hardware=W0F1 --cbm-force-init
    prints 'W0F0 W0F2|W0F0 W0F2' inits
}

@test "init_own adds the job's boards, which are dirty again at once" {
    set_site boards '{ init_program = "run/init-boards"; init_own = true; }'
    job --cbm-hardware=W0F1 true
    job --cbm-hardware=W0F2 true
    job --cbm-hardware=W0F2 --cbm-skip-init true
    prints 'W0F0 W0F1 W0F2|W0F1 W0F3' inits
    prints 'CLEAN DIRTY CLEAN' states W0F{1,2,3}
}

@test "two jobs that want one board run in turn" {
    hold first --cbm-hardware='W0F[1-2]'
    running first
    hold second --cbm-hardware='W0F[2-3]'
    wait_until 40 prints Licenses squeue --noheader --states=PENDING --format=%r
    [[ ! -e second ]]
    release first
    running second
    prints 'W0F0 W0F3|W0F1 W0F4' inits
}

@test "a neighbour that another job holds is never touched, however it got it" {
    hold first --cbm-hardware=W0F1 --cbm-skip-init
    hold second --licenses=W0F3 --nodelist=node2
    running first
    running second
    job --cbm-hardware=W0F2 --cbm-force-init true
    prints '' inits
    run -0 cbmbatch licenses
    [[ $output =~ W0F1\ +node1\ +DIRTY\ +-\ +job\ $(<first)\ of\ $(id -un) ]]
}

@test "no job starts on a board in the middle of its init" {
    use_init <<END
echo "\$*" >>"$PWD/started"
until [[ -e "$PWD/init.go" || -e "$PWD/go" ]]; do sleep 0.05; done
touch "$PWD/finished"
END
    hold first --cbm-hardware=W0F0
    wait_until 40 prints W0F1 cat started
    srun --quiet --cbm-hardware=W0F1 --cbm-skip-init sh -c 'ls finished >seen 2>&1' 3>&- &
    wait_until 40 grep -Eq -- "-> OFDLCK .*:$(stat -c %i "$SANDBOX/spool/cbm-node1/locks") " /proc/locks
    job --cbm-hardware=W2F0 --cbm-skip-init true
    touch init.go
    wait_until 40 prints finished cat seen
    running first
    prints DIRTY states W0F1
}

@test "a board that a job on another node has taken during its init is dirty after that job" {
    use_init <<<"touch '$PWD/started'; until [[ -e '$PWD/second' || -e '$PWD/go' ]]; do sleep 0.05; done"
    hold first --cbm-hardware=W0F0
    wait_until 40 test -e started
    hold second --licenses=W0F1 --nodelist=node2
    running first
    release second
    prints DIRTY states W0F1
}

@test "no neighbour is initialised if Slurm does not say which are free" {
    hold first --cbm-hardware=W0F1 --cbm-force-init
    running first
    by_hand cbm-epilog "$(<first)"
    { cat "$SLURM_CONF" && echo MessageTimeout=2; } >"$SANDBOX/impatient.conf"
    # The prolog has the job's record, and waits for this lock until the controller is gone.
    locks=$SANDBOX/spool/cbm-node1/locks
    python3 -c 'import fcntl, os, sys, time
fcntl.lockf(os.open(sys.argv[1], os.O_RDWR), fcntl.LOCK_EX)
open("locked", "w")
while not os.path.exists("unlock") and not os.path.exists("go"): time.sleep(0.05)' "$locks" 3>&- &
    wait_until 20 test -e locked
    by_hand cbm-prolog "$(<first)" SLURM_CONF="$SANDBOX/impatient.conf" 3>&- &
    wait_until 40 grep -Eq -- "-> OFDLCK .*:$(stat -c %i "$locks") " /proc/locks
    cbm-sandbox stop "$SANDBOX" controller
    touch unlock
    run wait_until 40 grep 'outcome=refused .*cannot tell which neighbours are free' "$LOG"
    wait $! || true
    cbm-sandbox start "$SANDBOX" controller
    ((status == 0))
    prints 'W0F0 W0F2' inits
}

@test "counts that wrap around to none give a job no board" {
    hold first --licenses=W0F1:2147483647,W0F1:2147483647,W0F1:2 --nodelist=node1
    wait_until 40 test -s first -o -s first.out
    [[ -s first ]] || skip 'this Slurm refuses them itself'
    prints null jq '.[1].job' < <(cbmbatch licenses --json)
    prints '' inits
    job --cbm-hardware=W0F1 true
}

@test "a failed init keeps the job from running, tells the user, and drains no node" {
    job --cbm-hardware=W0F1 true
    use_init <<<'echo "no answer from $1" >&2; exit 3'
    id=$(sbatch --parsable --output=out --cbm-hardware=W0F1 --cbm-force-init --wrap 'touch ran')
    refused_job 'the init of W1F0,W1F2 failed: *exit code 3: no answer from W1F0' --cbm-hardware=W1F1
    wait_until 40 prints FAILED job_state "$id"
    grep -q 'the init of W0F0,W0F2 failed: .* no answer from W0F0' out
    prints 69:0 field "$id" ExitCode
    [[ ! -e ran ]]
    prints 'DIRTY DIRTY' states W0F0 W0F2
}

@test "an init that hangs is ended, with its children" {
    use_init 'init_seconds = 1;' <<<"sleep 600 & echo \$! >'$PWD/child'; wait"
    refused_job 'did not end within 1 s' --cbm-hardware=W0F0
    wait_until 10 prints '' sh -c "ps -o stat= -p $(<child) | sed /^Z/d"
}

@test "while the database is down jobs run, and leave no false CLEAN" {
    sql "UPDATE licenses SET status = 'CLEAN', init_time = UTC_TIMESTAMP()"
    cbm-sandbox stop "$SANDBOX" db
    run job --cbm-hardware=W0F21 --cbm-gpus=2 true
    job --cbm-hardware=W1F1 --cbm-skip-init true || true
    job --licenses=W2F0 --nodelist=node2 true || true
    cbm-sandbox start "$SANDBOX" db
    ((status == 0))
    prints 'CLEAN CLEAN CLEAN CLEAN' states W0F21 W1F1 W2F0 node1:gpu1

    job --cbm-hardware=W1F2 true
    prints 'W0F20 W0F22|W1F1' inits
    job --nodelist=node2 true
    prints 'DIRTY CLEAN DIRTY DIRTY' states W0F21 W1F1 W2F0 node1:gpu1
    prints '' find "$SANDBOX"/spool/cbm-node?/untold -type f
}

@test "a job without our options leaves its GPU dirty, and no other" {
    sql "UPDATE licenses SET status = 'CLEAN', init_time = UTC_TIMESTAMP()"
    gpu=$(job --gres=gpu:1 printenv CUDA_VISIBLE_DEVICES)
    prints "node1:gpu$gpu" sql "SELECT license FROM licenses WHERE status = 'DIRTY'"
}

@test "of a choice of boards, the one that the job got is dirty" {
    sbatch --test-only --licenses='W0F1|W0F5' --wrap true || skip 'Slurm has this since release 25.05'
    sql "UPDATE licenses SET status = 'CLEAN', init_time = UTC_TIMESTAMP()"
    job --licenses='W0F1|W0F5' --nodelist=node1 true
    prints 'DIRTY CLEAN' states W0F1 W0F5
}

@test "a job whose boards the prolog cannot know leaves all of them dirty" {
    job --cbm-hardware=W0F1 true
    rm "$SANDBOX/hardware.cfg"
    job --licenses=W0F0 --nodelist=node2 true
    cp "$BATS_FILE_TMPDIR/hardware.cfg" "$SANDBOX"
    job --nodelist=node2 true
    job --cbm-hardware=W0F1 true
    prints 'W0F0 W0F2|W0F0 W0F2' inits

    { cat "$SLURM_CONF" && echo Mistake=1; } >"$SANDBOX/faulty.conf"
    by_hand cbm-epilog 999999 SLURM_CONF="$SANDBOX/faulty.conf"
    by_hand cbm-prolog 999999 SLURM_CONF="$SANDBOX/faulty.conf" SPANK_CBM_LICENSES=W0F0
    prints 2 grep -c 'cannot use its slurm.conf' "$LOG"
    job --cbm-hardware=W2F0 --cbm-skip-init true
    prints 'DIRTY DIRTY' states W0F0 W0F2
}

@test "both programs can be run twice, and believe no variable about the job" {
    hold first --cbm-hardware=W0F1 --cbm-force-init
    running first
    id=$(<first)
    touch "$(shm_parent)/$id/kept"
    by_hand cbm-prolog "$id"
    [[ -e $(shm_parent)/$id/kept ]]
    prints 'W0F0 W0F2' inits
    by_hand cbm-epilog "$id"
    by_hand cbm-epilog "$id"
    nothing_is_left

    by_hand cbm-prolog "$id" SLURM_JOB_UID=4242 SPANK_CBM_SHM_DIR="$PWD/forged" \
        SPANK_CBM_LICENSES=W1F1 SPANK_CBM_NEIGHBOUR_LICENSES=W1F2 SPANK_CBM_INIT=SKIP
    prints 'W0F0 W0F2|W0F0 W0F2' inits
    prints "$(id -u)" stat -c %u "$(shm_parent)/$id"
    by_hand cbm-prolog 999999 SPANK_CBM_LICENSES=W1F1
    [[ ! -e forged && ! -e $(shm_parent)/999999 ]]

    by_hand cbm-epilog "$id"
    scontrol update JobId="$id" AdminComment='cbm-init=default cbm-licenses=W0F1,W0F7'
    by_hand cbm-prolog "$id"
    grep -q 'outcome=refused .*has lost licences' "$LOG"
}

@test "cbmbatch licenses lists states, and marks a board dirty" {
    job --cbm-hardware=W0F1 true
    waiting --job-name=$'x\nUserId=other\nJobState=RUNNING\nNodes=node1 GRES=gpu:1(IDX:0)\n'
    cbmbatch licenses --json >list
    prints '' jq '.[].user // empty' list
    prints '144 2' jq -r 'group_by(.kind) | map(length | tostring) | join(" ")' list
    prints 'W0F0 node1 192.0.2.1 CLEAN true' jq -r '.[0] |
        "\(.license) \(.node) \(.address) \(.status) \(now - (.init_time | fromdate) | fabs < 300)"' list
    run -64 cbmbatch licenses --mark-dirty W0F2,W0F99
    [[ $output == *"'W0F99'"* ]]
    cbmbatch licenses --mark-dirty 'W0F0,node1:gpu[0-1]'
    cbmbatch licenses --register
    prints 'DIRTY CLEAN' states W0F0 W0F2
    job --cbm-hardware=W0F1 true
    prints 'W0F0 W0F2|W0F0' inits
}

@test "cbmbatch licenses writes the line for slurm.conf, and finds where Slurm differs" {
    echo 'nodes = ({ name = "node[1-3]"; slots = 4; gpus = 1; });
          boards = ({ name = "W0F0,new"; node = "node1"; });' >other.cfg
    prints Licenses=cbm_node:12,cbm_gpu:3,W0F0:1,new:1 cbmbatch licenses --generate --inventory other.cfg
    cbmbatch licenses --check
    run -78 cbmbatch licenses --check --inventory other.cfg
    [[ $output == *"no licence new"*"cbm_node: 16 in Slurm, but 12"*"node1: 2 GPUs"*"no node node3"* ]]
    [[ $output == *"6 differences"* ]]
    echo 'colour = 1;' >>other.cfg
    run -78 cbmbatch licenses --inventory other.cfg
    [[ $output == *"other.cfg:3: unknown setting colour"* ]]
}

@test "cbmbatch licenses takes a count beyond Slurm's 32 bits for the largest one" {
    mkdir garbled
    printf '#!/bin/sh\n%s "$@" | sed s/Total=16/Total=99999999999999999999/\n' \
        "$(command -v scontrol)" >garbled/scontrol
    chmod +x garbled/scontrol
    PATH=$PWD/garbled:$PATH run -78 cbmbatch licenses --check
    [[ $output == *"cbm_node: 4294967295 in Slurm, but 16"* ]]
}

@test "with the shipped grants, the prolog's account changes states and a user's cannot" {
    {
        echo "CREATE USER cbm_node IDENTIFIED BY 'n'; CREATE USER cbm_user IDENTIFIED BY 'u';"
        echo 'GRANT SELECT ON cbm.* TO cbm_user;'
        cat "$BATS_TEST_DIRNAME/../../db/licenses_grants.sql"
    } | mariadb --defaults-file="$SANDBOX/admin.cnf"
    for account in node user; do
        sed "s/^user=.*/user=cbm_$account/; s/^password=.*/password=${account:0:1}/" \
            "$SANDBOX/my.cnf" >$account.cnf
    done
    set_site database "{ option_file = \"$PWD/node.cnf\"; }"
    job --cbm-hardware=W0F0 true
    echo 'database = { option_file = "user.cnf"; };' >user.cfg
    CBM_CONFIG=user.cfg cbmbatch licenses | grep 'W0F1 .* CLEAN'
    CBM_CONFIG=user.cfg run -78 cbmbatch licenses --mark-dirty W0F1
    for query in "UPDATE licenses SET status = 'CLEAN'" 'DELETE FROM licenses'; do
        run ! mariadb --defaults-file=user.cnf cbm -e "$query"
        [[ $output == *denied* ]]
    done
    prints 'DIRTY CLEAN' states W0F0 W0F1
}

# block FIRST_LINE: the rest of that code block in the administrator's page.
block() {
    awk -v first="$1" '/^```/ { inside = 0 } inside; $0 == first { inside = 1 }' \
        "$BATS_TEST_DIRNAME/../../docs/administration.md"
}

@test "the sandbox uses the lines of the administrator's page, and the page's files are valid" {
    without_folders() { sed -E 's|/[^ :]*/||g; s/=slurm[a-z-]*:.*//'; }
    block '# slurm.conf' | without_folders >page.lines
    sed -n '/^PluginDir=/,$p' "$SLURM_CONF" | sed -E 's/(W0F1:1),.*/\1,.../' | without_folders >own.lines
    grep -q '^JobSubmitPlugins=cbm$' page.lines
    diff page.lines own.lines
    prints "$(block '# plugstack.conf' | without_folders)" without_folders <"$SANDBOX/plugstack.conf"

    block '# /etc/cbm/hardware.cfg' >"$SANDBOX/hardware.cfg"
    block '# /etc/cbm/cbm-site.cfg' >"$SANDBOX/cbm-site.cfg"
    prints "$(grep ^Licenses= "$SLURM_CONF")" cbmbatch licenses --generate
}
