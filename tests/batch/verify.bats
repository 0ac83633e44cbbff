# Outputs and inputs that change after their task, or during it. Tasks run locally.
# shellcheck disable=SC2016 # hooks expand their own text

load batch

setup_file() { batch_setup_file --no-slurm; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

# flip_byte FILE OFFSET: keeps the size.
flip_byte() {
    local old
    old=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((old ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "verify makes corrupt and missing outputs and changed inputs rerunnable" {
    cbmbatch submit "$NAME" in --output out --readout mcbm2022 --local
    run -0 cbmbatch verify "$NAME"
    [[ $output == *'read 3 outputs'* ]]

    flip_byte out/a0.h5 500000
    rm out/a1.h5
    flip_byte in/a2.tsa 700000
    touch -d '1 hour ago' in/a2.tsa
    run -65 cbmbatch verify "$NAME"
    [[ $output == *'a0.h5: its checksum'*'3 no longer count'* ]]
    prints 'output_corrupt output_missing input_changed' view cause
    prints 'NULL NULL NULL' view digis
    cbmbatch import out
    prints 'failed failed failed' view state

    cp -p "$BATS_FILE_TMPDIR/archives/a2.tsa" in
    cbmbatch rerun "$NAME" --local
    prints '2 2 1' view attempts
    prints "${DIGIS[*]}" view digis
    cbmbatch verify "$NAME"
}

@test "a corrupt output counts again once it is restored" {
    cbmbatch submit "$NAME" in/a0.tsa in/a1.tsa --output out --readout mcbm2022 --format csv --local
    flip_byte out/a1.csv 1000
    cbmbatch verify "$NAME" --only a0.tsa
    run -65 cbmbatch verify "$NAME"
    flip_byte out/a1.csv 1000
    cbmbatch verify "$NAME"
    prints 'done done' view state
}

@test "a status notices an output that was overwritten with as many bytes, and accepts a copy" {
    cbmbatch submit "$NAME" in/a0.tsa in/a1.tsa --output out --readout mcbm2022 --local --no-sync
    cp -r out copy
    cbmbatch import copy
    prints 'done done' view state
    prints 'false false' column touched
    flip_byte copy/a1.h5 1000
    prints 'null output_corrupt' column cause
}

@test "a touched output that is too large to read at once waits for verify" {
    printf '%s\n' "$(<"$CBM_CONFIG")" 'workloads = ({ name = "grow"; program = "truncate";' \
        'arguments = ["--size=+256M", "-r", "{input}", "{output}"]; output_suffixes = "o"; });' >own.cfg
    CBM_CONFIG=own.cfg cbmbatch submit "$NAME" in/a0.tsa --workload grow --output out --local
    touch out/*.o
    run -0 cbmbatch status "$NAME"
    [[ $output == *'1 done but copied or written to since'* ]]
    prints true column touched
    cbmbatch verify "$NAME"
    prints false column touched
}

@test "an outdated output does not count again when its input goes to tape" {
    cbmbatch submit "$NAME" in/a0.tsa --output out --readout mcbm2022 --local
    mv in/a0.tsa first
    cp -p in/a1.tsa in/a0.tsa
    touch in/a0.tsa
    prints input_changed column cause
    rm in/a0.tsa
    prints input_changed column cause
    run -75 cbmbatch rerun "$NAME" --local
    cbmbatch import out
    prints missing_input view cause

    mv first in/a0.tsa
    prints 'done' column state
    rm in/a0.tsa
    prints 'done' column state
}

@test "an output that has become a link to nowhere is not done" {
    cbmbatch submit "$NAME" in/a0.tsa in/a1.tsa --output out --readout mcbm2022 --local
    ln -sf a1.h5/below out/a0.h5
    rm out/a1.h5
    prints 'output_missing output_missing' column cause
    touch out/a1.h5
    prints 'output_missing output_changed' column cause
    rm out/a1.h5
    ln -s a1.h5 out/a1.h5
    prints 'output_missing output_missing' column cause
}

@test "no output is made with a frozen parameter file that someone has edited" {
    cbmbatch add "$NAME" in/a0.tsa --output out --readout mcbm2022 --rules production \
        --mask "$BATS_TEST_DIRNAME/../data/params/mask.par"
    copy=$(echo out/cbmbatch/parameters/mask-*)
    cp "$copy" frozen
    echo >>"$copy"
    run -75 cbmbatch submit "$NAME" --local
    [[ $output == *'1 settings_changed'*"$copy: its checksum"* && ! -e out/a0.h5 ]]
    cp frozen "$copy"
    cbmbatch rerun "$NAME" --local
}

@test "a flipped bit is also found in the middle of a large HDF5 file" {
    cbmunpack synth -o large.tsa --size 24M --no-sync
    age large.tsa
    cbmbatch submit "$NAME" large.tsa --output out --readout mcbm2022 --local --no-sync
    size=$(stat -c %s out/large.h5)
    # The task's own checksum covers 8 MiB at either end.
    ((size > 20 << 20))
    cbmbatch verify "$NAME"
    flip_byte out/large.h5 $((size / 2))
    run -65 cbmbatch verify "$NAME"
    prints output_corrupt view cause
}

@test "an input that is open for writing is not taken for a whole one" {
    [[ $(stat -f -c %T .) =~ ^(ext|xfs|btrfs|tmpfs|overlay) ]] || skip 'no leases on this file system'
    add in/a0.tsa
    exec 5>>in/a0.tsa
    run -75 cbmbatch submit "$NAME" --local 5>&-
    [[ $output == *'a0.tsa: it is still being written'* ]]
    exec 5>&-
    cbmbatch rerun "$NAME" --local
}

@test "nor is one that grows just after it was read, and a retry waits for the rest" {
    # Its first two timeslices are a whole archive in themselves.
    mv in/a0.tsa whole
    cbmunpack synth -o in/a0.tsa --timeslices 2 --seed 1
    hook in/a0.tsa <<END
if ((try == 1)); then
    "\${0%/*}/real" "\$@" && cp "$PWD/whole" "\$archive"
    exit
fi
END
    add in/a0.tsa
    run -0 cbmbatch submit "$NAME" --local --retries 1
    [[ $output == *'waiting 5'*'for inputs that are still being written'* ]]
    prints 'input_changed NULL' history cause
    prints "${DIGIS[0]}" view digis
}

@test "rerun --cause picks only those" {
    hook in/a0.tsa <<<'((try > 1)) || kill -SEGV $$'
    add
    mv in/a1.tsa away
    run -75 cbmbatch submit "$NAME" --local
    mv away in/a1.tsa
    run -64 cbmbatch rerun "$NAME" --local --cause crash
    [[ $output == *"no cause 'crash'"* ]]
    run -75 cbmbatch rerun "$NAME" --local --cause missing_input --cause time_limit
    prints 'crashed NULL NULL' view cause
    prints '1 2 1' view attempts
}

@test "--after-ok runs here after a local run, and gives its exit code" {
    add in/a0.tsa
    run -3 cbmbatch submit "$NAME" --local --after-ok 'ls "$CBM_DATASET_DIR"/*.h5 >after; exit 3'
    prints "$PWD/out/a0.h5" cat after
}

@test "import rebuilds a database that was lost" {
    hook in/a0.tsa <<<'((try > 1)) || kill -SEGV $$'
    add
    cbmbatch submit "$NAME" --local --retries 1
    everything="SELECT position, number, state, cause, node, started_at, digis, summary
                FROM attempts NATURAL LEFT JOIN summaries JOIN datasets ON id = dataset_id
                WHERE name = '$NAME' ORDER BY position, number"
    before=$(sql "$everything")
    mariadb --defaults-file="$SANDBOX/admin.cnf" -e 'DROP DATABASE cbm; CREATE DATABASE cbm'
    cbmbatch migrate
    cbmbatch import out
    prints "$before" sql "$everything"
    prints "${DIGIS[*]}" view digis
    prints '2 1 1' view attempts
}

@test "an output that another program has open is not corrupt" {
    /usr/bin/python3 -c 'import h5py' 2>/dev/null || skip "h5py is not installed"
    cbmbatch submit "$NAME" in --output out --readout mcbm2022 --local
    run -0 /usr/bin/python3 -c 'import h5py, subprocess, sys
with h5py.File("out/a0.h5", "r+"):
    for command in "status", "verify":
        subprocess.call(["cbmbatch", command, sys.argv[1]])' "$NAME"
    [[ $output == *'a0.h5: another program has it open'* ]]
    cbmbatch status "$NAME"
    prints 'done done done' view state
}
