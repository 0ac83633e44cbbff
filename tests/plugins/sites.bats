# The plugins at a site that has a container plugin, and hides users' jobs from each other.
# shellcheck disable=SC2016

load plugins

setup_file() {
    # Another user must reach the sandbox, which the folders of bats do not allow.
    SANDBOX=$(mktemp -d)
    chmod 755 "$SANDBOX"
    plugins_setup_file --slurm-setting PrivateData=jobs
    cc -D_GNU_SOURCE -shared -fPIC "$BATS_TEST_DIRNAME/container_stand_in.c" -o "$SANDBOX/container.so"
    cp "$SANDBOX/plugstack.conf" "$BATS_FILE_TMPDIR"
}

teardown_file() {
    sandbox_down
    rm -rf -- "$SANDBOX"
}

setup() { plugins_setup; }

teardown() {
    cp "$BATS_FILE_TMPDIR/plugstack.conf" "$SANDBOX"
    plugins_teardown
}

# container first|last: its place among the SPANK plugins.
container() {
    local ours theirs="required $SANDBOX/container.so"
    ours=$(<"$BATS_FILE_TMPDIR/plugstack.conf")
    if [[ $1 == first ]]; then
        printf '%s\n' "$theirs" "$ours"
    else
        printf '%s\n' "$ours" "$theirs"
    fi >"$SANDBOX/plugstack.conf"
    # A step gets the stack from slurmd in later releases.
    scontrol reconfigure
}

as_nobody() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups env -C / "$@"
}

@test "a job gets its variables before and behind a container plugin" {
    for place in first last; do
        container $place
        prints 'yes W0F3' job --cbm-hardware=W0F3 /bin/sh -c 'echo $IN_CONTAINER $CBM_LICENSES'
    done
}

@test "a batch job that the prolog refused does not run in either order, and says why" {
    set_site boards '{ init_program = "/bin/false"; }'
    for place in first last; do
        container $place
        id=$(sbatch --parsable --output=$place --cbm-hardware=W0F3 --wrap 'touch ran')
        wait_until 40 prints FAILED job_state "$id"
        prints 69:0 field "$id" ExitCode
        grep 'the init of W0F2,W0F4 failed' $place
        [[ ! -e ran ]]
    done
}

@test "no task of a step runs that asks for a board which its job does not hold" {
    container first
    run ! job --cbm-hardware=W0F3 --ntasks=1 --cpus-per-task=3 \
        "$(type -P srun)" --overlap --ntasks=3 --cpus-per-task=1 --cbm-hardware=W0F4 /bin/touch ran
    [[ $output == *'does not hold W0F4'* && ! -e ran ]]
}

@test "a refused step with a terminal says why too" {
    run ! script --quiet --return --command \
        'salloc --cbm-hardware=W0F3 srun --pty --cbm-hardware=W0F4 /bin/touch ran' /dev/null
    [[ $output == *'does not hold W0F4'* && ! -e ran ]]
}

@test "the prolog and the epilog serve a user whose job is hidden from others" {
    ((EUID == 0)) || skip "only root's sandbox runs the jobs of other users"
    as_nobody test -r "$CBM_BIN/cbmbatch" || skip "other users cannot read the build"
    hold first --cbm-hardware=W0F2 --cbm-skip-init
    running first
    prints '' as_nobody squeue --noheader
    run -0 as_nobody srun --quiet --cbm-hardware=W0F3 /bin/sh -c 'stat -c %U $CBM_SHM_DIR'
    [[ $output == nobody ]]
    prints W0F4 inits
    wait_until 40 grep -q 'cbm-epilog.*user=nobody.*outcome=COMPLETED' "$LOG"
}

@test "cbmbatch licenses does not call free what a hidden job holds" {
    ((EUID == 0)) || skip "only root can ask as another user"
    as_nobody test -r "$CBM_BIN/cbmbatch" || skip "other users cannot read the build"
    install -o nobody -m 600 "$SANDBOX/my.cnf" "$SANDBOX/tmp/my.cnf"
    install -m 644 <(echo 'database = { option_file = "my.cnf"; };') "$SANDBOX/tmp/cbm.cfg"
    hold first --cbm-hardware=W0F2 --cbm-gpus=1
    running first
    as_nobody CBM_CONFIG="$SANDBOX/tmp/cbm.cfg" cbmbatch licenses --json >list
    prints 'W0F2 true null node1:gpu0 null null node1:gpu1 null null' \
        xargs < <(jq '.[] | select(.held != false) | .license, .held, .job' list)
    as_nobody CBM_CONFIG="$SANDBOX/tmp/cbm.cfg" cbmbatch licenses | grep '^W0F2 .* a hidden job$'
    prints 'W0F2 node1:gpu0' xargs < <(cbmbatch licenses --json | jq '.[] | select(.held != false).license')
}

@test "licenses --check finds the settings under which a job would come before its prolog" {
    cbmbatch licenses --check
    for change in 's/^PrologFlags=.*//:lacks Alloc' 's/^JobSubmitPlugins=.*/&,all_partitions/:end with cbm'; do
        sed -i.kept "${change%:*}" "$SLURM_CONF"
        cbm-sandbox stop "$SANDBOX" controller && cbm-sandbox start "$SANDBOX" controller
        run cbmbatch licenses --check
        mv "$SLURM_CONF"{.kept,}
        cbm-sandbox stop "$SANDBOX" controller && cbm-sandbox start "$SANDBOX" controller
        [[ $status == 78 && $output == *"${change#*:}"* ]]
    done
}
