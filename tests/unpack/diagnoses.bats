#!/usr/bin/env bats
# Faults of the surroundings are not blamed on a file, and bring no program down.

load unpack_helpers

setup_file() {
    export ARCHIVE=$BATS_FILE_TMPDIR/a.tsa DIGIS=$BATS_FILE_TMPDIR/a.h5 ROWS=$BATS_FILE_TMPDIR/rows.txt
    synth "$ARCHIVE" --timeslices 1
    unpack "$ARCHIVE" -o "$DIGIS"
    echo 0.3 1.2 10 20 30 >"$ROWS"
}

# with_memory MEGABYTES COMMAND...
with_memory() (
    ulimit -c 0 -v "$(($1 * 1000))"
    exec "${@:2}"
)

# Raises the limit until the command succeeds. The code 127 is from the loader, which could not
# start the program.
ends_with_71_until_it_fits() {
    local megabytes status refusals=0
    for ((megabytes = 20; megabytes < 1000; megabytes += megabytes / 8)); do
        status=0
        output=$(with_memory $megabytes "$@" 2>&1) || status=$?
        ((status != 0)) || break
        ((status == 71 || status == 127)) || { echo "$*: $status with $megabytes MB: $output" && return 1; }
        refusals=$((refusals + (status == 71)))
    done
    ((status == 0 && refusals > 0))
}

@test "an HDF5 file that another program has open is not damaged" {
    need_h5py
    cp "$DIGIS" a.h5
    track-rotate "$ROWS" -o turned.h5
    for command in 'cbmunpack verify a.h5' 'track-rotate turned.h5 --matrices turned.h5' \
        "cbmunpack unpack $ARCHIVE --readout mcbm2022 -o a.h5"; do
        fails 75 'open for writing' h5py_python -c 'import h5py, subprocess, sys
with h5py.File("a.h5", "r+"), h5py.File("turned.h5", "r+"):
    code = subprocess.call(sys.argv[1].split())
sys.exit(code)' "$command"
    done
    cbmunpack verify a.h5
}

@test "HDF5_USE_FILE_LOCKING may have any value" {
    for value in TRUE 1 BEST_EFFORT FALSE nonsense; do
        export HDF5_USE_FILE_LOCKING=$value
        unpack "$ARCHIVE" -o a.h5
        flock a.h5 cbmunpack merge a.h5 -o b.h5 --no-sync
        track-rotate "$ROWS" -o turned.h5 --no-sync
    done
}

@test "too little memory is exit 71" {
    export OMP_NUM_THREADS=4
    ends_with_71_until_it_fits cbmunpack verify "$DIGIS"
    ends_with_71_until_it_fits cbmunpack merge "$DIGIS" -o b.rra --compress --no-sync --force
    for _ in new again; do
        ends_with_71_until_it_fits cbmunpack unpack "$ARCHIVE" --readout mcbm2022 -o a.h5 --no-sync
        ends_with_71_until_it_fits track-rotate "$ROWS" -o turned.h5 --no-sync
    done
    ends_with_71_until_it_fits cbmunpack serve "$ARCHIVE" --publish ipc://socket --subscribers 0
    ends_with_71_until_it_fits lj-md run --particles 32000 --density 0.8 --steps 1 --threads 4
}
