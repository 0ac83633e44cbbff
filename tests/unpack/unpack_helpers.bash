# What the tests of cbmunpack share. Each test runs in an empty folder of its own.

load ../helpers

export ROOT=$BATS_TEST_DIRNAME/../..
export DATA=$ROOT/tests/data

setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

# unpack ARGUMENT...: without waiting for the disk. The default cabling is that of synth.
unpack() {
    [[ " $* " == *" --readout "* ]] || set -- --readout mcbm2022 "$@"
    cbmunpack unpack --no-sync "$@"
}

# synth NAME.tsa [OPTION...]: also leaves the true counters in NAME.tsa.json.
synth() {
    cbmunpack synth -o "$1" --summary "$1.json" --no-sync "${@:2}" >/dev/null
}

# json FILE FILTER: prints what the jq filter selects.
json() {
    jq --raw-output "$2" "$1"
}

# counters FILE.json: prints those that synth and unpack have in common.
counters() {
    json "$1" '"\(.timeslices) \(.digis) \(.microslices) \(.bytes)"'
}

# contains TEXT PART...: whether every part occurs in the text.
contains() {
    local part
    for part in "${@:2}"; do
        [[ $1 == *"$part"* ]] && continue
        printf 'expected: ...%s...\n   found: %s\n' "$part" "$1" >&2
        return 1
    done
}

# fails CODE PART COMMAND...: whether the command exits with that code and says PART on standard
# error. Leaves the whole message in $output.
fails() {
    local code=0
    output=$("${@:3}" 2>&1 >/dev/null) || code=$?
    if ((code != $1)); then
        printf 'exit code %s instead of %s: %s\n%s\n' "$code" "$1" "${*:3}" "$output" >&2
        return 1
    fi
    contains "$output" "$2"
}

# Prints the names in a folder on one line, hidden ones included.
names_in() {
    find "$1" -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | paste -s -d ' '
}

# flip_byte FILE POSITION
flip_byte() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 0x55)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

size_of() {
    stat --format=%s "$1"
}

# Debian's h5py belongs to the system's Python, which need not be the first on the PATH.
h5py_python() {
    /usr/bin/python3 "$@"
}

need_h5py() {
    h5py_python -c 'import h5py' 2>/dev/null || skip "h5py is not installed"
}

# shellcheck disable=SC2154 # run sets the status
need_simd() {
    run unpack "$DATA/no_sts.tsa" --backend cpu --simd "$1"
    ((status != 69)) || skip "this CPU has no $1"
}
