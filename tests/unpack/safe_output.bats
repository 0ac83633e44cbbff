#!/usr/bin/env bats
# An output appears under its name only when it is whole, and an older one survives a failure.

load unpack_helpers

setup_file() {
    export ARCHIVE=$BATS_FILE_TMPDIR/a.tsa
    synth "$ARCHIVE"
}

# Only the subshell is limited. SIGXFSZ keeps its default, as in a user's shell.
with_file_size_limit() (
    ulimit -f "$1"
    "${@:2}"
)

# Starts a run that waits for the rest of its input, and sets $unpacker once its output is open.
start_stalled_run() {
    mkfifo input.tsa
    # Without job control a background command would ignore SIGINT.
    env --default-signal cbmunpack unpack input.tsa --readout mcbm2022 -o "$1" --force \
        --summary summary.json 3>&- &
    unpacker=$!
    exec {feed}>input.tsa
    head -c -1000 "$ARCHIVE" >&"$feed"
    wait_until 20 compgen -G "out/.*.partial"
}

# stop_run SIGNAL: sets $code.
stop_run() {
    kill -s "$1" "$unpacker"
    code=0
    wait "$unpacker" || code=$?
    exec {feed}>&-
    unpacker=
    rm input.tsa
}

teardown() {
    [[ -z ${unpacker-} ]] || kill -s KILL "$unpacker"
}

@test "bad input leaves an older output as it was" {
    head -c -1 "$ARCHIVE" >cut.tsa
    mkdir out
    for name in digis.h5 digis.csv; do
        echo older >out/$name
        fails 65 cut.tsa unpack cut.tsa -o out/$name --force
        prints older cat out/$name
    done
    prints 'digis.csv digis.h5' names_in out
}

@test "success replaces an older output and leaves nothing else" {
    unpack "$ARCHIVE" --limit 1 -o digis.h5
    cbmunpack unpack "$ARCHIVE" --readout mcbm2022 -o digis.h5
    cbmunpack verify digis.h5
    prints digis.h5 names_in .
}

@test "a file size limit is exit 74 wherever it strikes, and keeps the older output" {
    mkdir out
    for words in digis.csv digis.h5 "digis.h5 --compress"; do
        name=out/${words% *}
        # shellcheck disable=SC2086 # a name and an option
        unpack "$ARCHIVE" -o out/$words
        last_block=$((($(size_of "$name") - 1) / 1024))
        for blocks in 2 100 $((last_block / 2)) $last_block; do
            echo older >"$name"
            # shellcheck disable=SC2086
            fails 74 "$name" with_file_size_limit "$blocks" \
                unpack "$ARCHIVE" --summary summary.json --force -o out/$words
            prints disk_full json summary.json .cause
            prints older cat "$name"
            prints "${name#out/}" names_in out
        done
        rm "$name"
    done
}

@test "a full disk is exit 74, and keeps the older output" {
    mkdir small
    private=(unshare --map-root-user --mount)
    "${private[@]}" mount -t tmpfs -o size=300k none small 2>/dev/null ||
        skip "no private mount namespace is allowed here"
    for name in digis.h5 digis.csv; do
        # shellcheck disable=SC2016 # expanded by the inner shell
        run -0 "${private[@]}" sh -c '
            mount -t tmpfs -o size=300k none small && echo older >"small/$1" || exit
            cbmunpack unpack "$ARCHIVE" --readout mcbm2022 -o "small/$1" --force 2>messages
            echo $? $(ls -A small) $(cat "small/$1")' sh $name
        [[ $output == "74 $name older" ]]
        contains "$(<messages)" "small/$name" "No space left"
    done
}

@test "SIGKILL leaves no output, and the next run clears its remains" {
    mkdir out
    start_stalled_run out/digis.h5
    stop_run KILL
    [[ ! -e out/digis.h5 ]]
    unpack "$ARCHIVE" -o out/digis.h5
    prints digis.h5 names_in out
}

@test "SIGKILL keeps an older output" {
    mkdir out
    echo older >out/digis.h5
    start_stalled_run out/digis.h5
    stop_run KILL
    prints older cat out/digis.h5
}

@test "SIGTERM and SIGINT keep an older output and leave nothing else" {
    mkdir out
    echo older >out/digis.h5
    for signal in TERM INT; do
        start_stalled_run out/digis.h5
        stop_run $signal
        ((code == 75))
        prints older cat out/digis.h5
        prints digis.h5 names_in out
        prints interrupted json summary.json .cause
    done
}

@test "an output that cannot be created is exit 73" {
    fails 73 missing/digis.h5 unpack "$ARCHIVE" -o missing/digis.h5
    mkdir folder.h5
    fails 73 folder.h5 unpack "$ARCHIVE" -o folder.h5
    fails 73 missing/summary.json unpack "$ARCHIVE" --summary missing/summary.json
}

@test "an input is never overwritten" {
    cp "$ARCHIVE" a.tsa
    cp "$ARCHIVE" archive.h5
    run -64 unpack a.tsa -o a.tsa
    run -64 unpack a.tsa --summary a.tsa
    run -64 unpack archive.h5 -o ./archive.h5
    cmp "$ARCHIVE" a.tsa
    cmp "$ARCHIVE" archive.h5
}

@test "a long output takes no more of the disk than its size" {
    synth long.tsa --readout mcbm2022 --shape dense-epoch --timeslices 1
    cbmunpack unpack long.tsa --readout mcbm2022 -o long.h5 --no-sync
    read -r size blocks < <(stat --format='%s %b' long.h5)
    ((size > 32 << 20 && blocks * 512 < size + (1 << 20)))
    cbmunpack verify long.h5
}

@test "permissions follow the umask" {
    for pair in 002:664 027:640 077:600; do
        umask "${pair%:*}"
        unpack "$ARCHIVE" -o digis.h5 --summary summary.json
        unpack "$ARCHIVE" -o digis.csv
        synth a.tsa
        for file in digis.h5 digis.csv summary.json a.tsa; do
            prints "${pair#*:}" stat --format=%a $file
        done
    done
}

@test "dump reports a standard output that is full" {
    unpack "$ARCHIVE" -o digis.h5
    fails 74 "No space left" sh -c 'cbmunpack dump digis.h5 >/dev/full'
}
