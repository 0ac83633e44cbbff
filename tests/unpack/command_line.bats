#!/usr/bin/env bats
# Help, usage errors, the summary and the progress bar.

load unpack_helpers

setup_file() {
    export ARCHIVE=$BATS_FILE_TMPDIR/a.tsa
    synth "$ARCHIVE"
}

# on_terminal COMMAND: prints all that the command sends to a terminal.
on_terminal() {
    script --quiet --return --command "$1" /dev/null </dev/null
}

@test "the program and each command have a help with examples" {
    run -0 --separate-stderr cbmunpack --help
    contains "$output" unpack dump info verify synth Examples
    for command in unpack dump info verify synth; do
        run -0 --separate-stderr cbmunpack $command --help
        contains "$output" "usage: cbmunpack $command" Examples
    done
    run -0 cbmunpack --version
    [[ $output =~ ^cbmunpack\ [0-9]+\.[0-9]+\.[0-9]+ ]]
}

@test "a missing or unknown command is exit 64" {
    run -64 cbmunpack
    fails 64 repack cbmunpack repack
    for command in dump info verify; do
        run -64 cbmunpack $command
    done
}

@test "the cabling has no default" {
    fails 64 --readout cbmunpack unpack "$ARCHIVE"
    contains "$output" mcbm2021 mcbm2022
}

@test "each bad option is exit 64 with its name, and writes nothing" {
    run -64 unpack -o out.h5
    for option in --colour --threads=0 --threads=many --skip=-1 --limit=1.5 --backend=abacus \
        --simd=sse --rules=strict --compress=yes --limit=99999999999999999999; do
        fails 64 "${option%=*}" unpack "$ARCHIVE" -o out.h5 $option
    done
    fails 64 mcbm1999 cbmunpack unpack "$ARCHIVE" -o out.h5 --readout mcbm1999
    fails 64 out.txt unpack "$ARCHIVE" -o out.txt
    contains "$output" .h5 .csv
    prints '' names_in .
}

@test "a backend that cannot run is exit 69, never a quiet fall back" {
    CUDA_VISIBLE_DEVICES='' fails 69 cuda unpack "$ARCHIVE" -o out.h5 --backend cuda
    prints '' names_in .
}

@test "without -o it only counts" {
    run -0 unpack "$ARCHIVE"
    contains "${output//,/}" "$(json "$ARCHIVE.json" .digis)"
    prints '' names_in .
}

@test "the summary has the counters, what ran, the times and the sizes" {
    unpack "$ARCHIVE" -o out.h5 --backend cpu --simd none --threads 3 --summary summary.json
    prints "$(counters "$ARCHIVE.json")" counters summary.json
    prints 'cpu none 3' json summary.json '"\(.backend) \(.simd) \(.threads)"'
    prints true json summary.json '[.seconds | .read, .decode, .sort, .write, .total] | min > 0'
    prints "$(size_of "$ARCHIVE")" json summary.json .archive_bytes
    prints "$(size_of out.h5)" json summary.json .output_bytes
    prints true json summary.json '.peak_memory_bytes > 1e6 and .error == null'
}

@test "the summary names the backend that auto chose" {
    CUDA_VISIBLE_DEVICES='' unpack "$ARCHIVE" --backend auto --summary summary.json
    prints cpu json summary.json .backend
    [[ $(json summary.json .simd) =~ ^(avx512|avx2|none)$ ]]
}

@test "the summary is written after a failure, and replaces that of a success" {
    unpack "$ARCHIVE" --summary summary.json
    fails 66 absent.tsa unpack absent.tsa --summary summary.json
    prints 'missing_input 66 0' json summary.json '"\(.cause) \(.exit_code) \(.digis)"'
    contains "$(json summary.json .error)" absent.tsa
    fails 64 abacus unpack "$ARCHIVE" --backend abacus --summary summary.json
    prints usage json summary.json .cause
}

@test "the thread count follows OMP_NUM_THREADS, else the usable CPUs" {
    OMP_NUM_THREADS=5 unpack "$ARCHIVE" --summary summary.json
    prints 5 json summary.json .threads
    cpu=$(grep -oP '^Cpus_allowed_list:\s*\K\d+' /proc/self/status)
    env -u OMP_NUM_THREADS taskset -c "$cpu" \
        cbmunpack unpack "$ARCHIVE" --readout mcbm2022 --summary summary.json
    prints 1 json summary.json .threads
}

@test "fewer threads than asked for give the same digis" {
    unpack "$ARCHIVE" --backend reference -o expected.csv
    OMP_THREAD_LIMIT=1 unpack "$ARCHIVE" --threads 4 -o found.csv
    cmp expected.csv found.csv
}

@test "a terminal gets a progress bar with rate and time left" {
    run -0 on_terminal "cbmunpack unpack '$ARCHIVE' --readout mcbm2022"
    contains "$output" '[#' % B/s left
}

@test "a log file gets no progress bar" {
    on_terminal "cbmunpack unpack '$ARCHIVE' --readout mcbm2022 2>log" >terminal
    run -1 grep -P '\[#|\x1b' log terminal
}
