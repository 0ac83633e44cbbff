# The script behind `make demo`.

load ../helpers
load sandbox

setup() {
    DEMO=$BATS_TEST_DIRNAME/../../scripts/demo
    FOLDER="$BATS_TEST_TMPDIR/my demo"
    SANDBOX=$FOLDER/sandbox
}

teardown() {
    sandbox_down
}

sandbox_is_down() {
    run -69 cbm-sandbox start "$SANDBOX" db
    [[ $output == *"is down"* ]]
}

@test "Ctrl-C stops the sandbox; the next run repairs the cut-off archive and leaves the digis" {
    # With job control the demo has its own process group and takes SIGINT, as on a terminal.
    set -m
    "$DEMO" "$FOLDER" >"$BATS_TEST_TMPDIR/log" 2>&1 3>&- &
    demo=$!
    set +m
    wait_until 120 grep 'cbmbatch submit' "$BATS_TEST_TMPDIR/log"
    processes=$(sandbox_processes "$SANDBOX" | xargs)
    [[ $(names_of "$processes") == *slurmctld* ]]
    kill -INT -- "-$demo"
    wait $demo || ended_with=$?
    ((ended_with == 130))
    all_ended "$processes"

    run -0 "$DEMO" "$FOLDER"
    [[ $output == *"cut off"*"cbmbatch rerun"*"| rich_digis"*"time,sts,bmon"*"To go on with real data"* ]]
    (($(grep -cE '^\| done +\| +[1-9][0-9]* \| +1 \|' <<<"$output") == 5))
    grep -E '^\| done +\| +[1-9][0-9]* \| +2 \|.*0003\.tsa' <<<"$output"
    mapfile -t digi_files < <(find "$FOLDER/digis" -name '*.h5')
    ((${#digi_files[@]} == 6))
    cbmunpack verify "${digi_files[@]}"
    sandbox_is_down
}

@test "a step that fails stops the sandbox" {
    # A copy of the programs in which the unpacker fails.
    mkdir "$BATS_TEST_TMPDIR"/{bin,lib}
    ln -s "$(type -P false)" "$BATS_TEST_TMPDIR/bin/cbmunpack"
    cp "$CBM_BIN"/{cbm-sandbox,cbm-prolog,cbm-epilog,cbmbatch} "$BATS_TEST_TMPDIR/bin"
    cp -r "$CBM_BIN"/../lib/{cbm-sandbox,*_cbm.so} "$BATS_TEST_TMPDIR/lib"
    CBM_BIN=$BATS_TEST_TMPDIR/bin run -1 "$DEMO" "$FOLDER"
    [[ ${lines[-1]} == '$ cbmunpack synth'* ]]
    sandbox_is_down
}

@test "a folder with other files is left as it is" {
    mkdir -p "$FOLDER/run"
    touch "$FOLDER/run/precious.tsa"
    run -73 "$DEMO" "$FOLDER"
    [[ -e $FOLDER/run/precious.tsa ]]
}
