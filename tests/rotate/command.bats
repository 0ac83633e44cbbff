#!/usr/bin/env bats
# track-rotate as a user runs it. tests/unit/rotate/ has the accuracy of each backend.

load rotate

setup_file() {
    # More than two blocks.
    export LONG=$BATS_FILE_TMPDIR/long.txt
    tracks 20000 >"$LONG"
    rotate "$LONG" >"$LONG.rotated"
}

with_h5py() {
    /usr/bin/python3 -c "import h5py, numpy as np
$1"
}

@test "it has a help and a version, and refuses bad options" {
    run -0 track-rotate --help
    contains "$output" 'usage: track-rotate INPUT...' --matrices Examples:
    [[ $(track-rotate --version) == 'track-rotate '[0-9]* ]]
    refuses 64 'name at least one input'
    refuses 64 --threads "$LONG" --threads 0
    refuses 64 'need a folder' "$LONG" "$LONG.rotated" -o out.h5
    refuses 66 'absent.txt: cannot open' absent.txt -o out.txt
    refuses 73 'cannot create' "$LONG" -o absent/out.txt
    CUDA_VISIBLE_DEVICES='' refuses 69 '--backend cuda' "$LONG" --backend cuda -o out.txt
    rotate --check absent.txt -o out.txt --summary summary.json
    prints '' ls -A
}

@test "both forms give what the definition says, from the old coordinates" {
    awk '{ ct = cos($2); st = sin($2); cp = cos($1); sp = sin($1); CONVFMT = "%.17g"
        print ct*cp*$3 + ct*sp*$4 - st*$5 " " (-sp*$3 + cp*$4) " " st*cp*$3 + st*sp*$4 + ct*$5
        if (NR <= 9) print ct*cp " " ct*sp " " (-st) " " (-sp) " " cp " 0 " st*cp " " st*sp " " ct >"matrices"
    }' "$LONG" >expected
    close_to expected "$LONG.rotated"
    close_to matrices <(head -n 9 "$LONG" | cut -d ' ' -f 1,2 | rotate - --backend reference)
    prints '1 0 0 0 1 0 0 0 1' rotate - <<<'0 0'
}

@test "--inverse undoes a rotation" {
    paste -d ' ' <(cut -d ' ' -f 1,2 "$LONG") "$LONG.rotated" | rotate - --inverse >back
    close_to <(cut -d ' ' -f 3- "$LONG") back
}

@test "numbers read back exactly" {
    numbers='0.1 -2.2250738585072014e-308 1.7976931348623157e+308'
    prints "$numbers" rotate - <<<"0 0 $numbers"
    prints '5e-324 0.30000000000000004 1' rotate - <<<'0 0 4.94e-324 0.300000000000000044 1.0'
}

@test "kept matrices give the same positions, from text and from HDF5" {
    cut -d ' ' -f 3- "$LONG" >positions
    for kept in kept.csv kept.h5; do
        cut -d ' ' -f 1,2 "$LONG" | rotate - -o $kept
        rotate positions --matrices $kept --threads 3 | cmp - "$LONG.rotated"
    done
    close_to positions <(rotate "$LONG.rotated" --matrices kept.h5 --inverse)
    refuses 65 'line 20001: no matrix is left' <(cat positions - <<<'1 2 3') --matrices kept.h5
    refuses 65 'kept.csv: line 8193: no row is left' <(head -n 8192 positions) --matrices kept.csv
    refuses 65 'need no --matrices' "$LONG" --matrices kept.h5
}

@test "one matrix serves every row, and a folder has one file of them for each input" {
    mkdir kept
    echo '0 1 0 -1 0 0 0 0 1' >kept/a
    echo '1 2 3 4 5 6 7 8 9' >kept/b
    yes '1 10 100' | head -n 9000 | tee a >b
    prints '   9000 10 -1 100' uniq -c <(rotate a --matrices kept/a)
    prints $'10 -1 100\n321 654 987' uniq <(rotate a b --matrices kept)
    refuses 65 'kept/b: line 1: this is no rotation' b --matrices kept --inverse
}

@test "HDF5 holds the same columns, as h5py writes and reads them" {
    with_h5py "
rows = np.loadtxt('$LONG')
def save(path, **changes):
    with h5py.File(path, 'w') as file:
        for name, column in {**dict(zip('phi theta x y z'.split(), rows.T)), **changes}.items():
            if column is not None:
                file.create_dataset(name, data=column, compression='gzip', compression_opts=1)
save('in.h5')
rows = rows[:9]
save('types.h5', phi=np.zeros(2, 'i4'), theta=np.zeros(2, '>f4'), x=None, y=None, z=None)
save('short.h5', y=[1.0])
save('no_z.h5', z=None)
save('flat.h5', x=np.zeros((9, 1)))
save('nan.h5', y=[0] * 7 + [np.nan, 0])
save('newer.h5')
with h5py.File('newer.h5', 'a') as file:
    file.attrs['format_version'] = 2"
    rotate in.h5 | cmp - "$LONG.rotated"
    rotate "$LONG" -o out.h5
    with_h5py "
file = h5py.File('out.h5')
assert list(file) == ['x', 'y', 'z'] and file.attrs['format_version'] == 1
assert (np.array([file[name][:] for name in 'xyz']).T == np.loadtxt('$LONG.rotated')).all()"
    prints '1 0 0 0 1 0 0 0 1' uniq <(rotate types.h5)
    refuses 65 'short.h5: /y has 1 row, but /phi has 9' short.h5
    refuses 65 'no_z.h5: has no dataset /z' no_z.h5
    refuses 65 'flat.h5: /x is not a dataset of numbers in one dimension' flat.h5
    refuses 65 'nan.h5: index 7: y is nan' nan.h5
    refuses 65 'newer.h5: its format version is 2, and the newest known is 1' newer.h5
    head -c 100000 in.h5 >cut.h5
    refuses 65 'cut.h5: damaged: the file is cut off' cut.h5
}

@test "several inputs go into a folder, the same with any number of threads" {
    cp "$LONG" a.txt
    head -n 8192 "$LONG" >b.csv
    head -n 1 "$LONG" >c
    for threads in 1 2 5; do
        rotate a.txt b.csv c -o out$threads --threads $threads --summary summary.json
        cmp out$threads/a.txt "$LONG.rotated"
        head -n 8192 "$LONG.rotated" | tr ' ' , | cmp - out$threads/b.csv
        prints "28193 3 cpu $threads" json summary.json '"\(.rows) \(.files) \(.backend) \(.threads)"'
    done
    rotate c a.txt --threads 3 | cmp - <(cat out1/c out1/a.txt)
    rotate b.csv c -o columns --format h5
    prints $'b.h5\nc.h5' ls -A columns
}

@test "a failed input keeps its old output, and the others are finished" {
    mkdir out
    echo old >out/bad
    cat "$LONG" - <<<'1 2' >bad
    refuses 65 'wrote 1 of the 2 outputs' bad "$LONG" -o out --force --summary summary.json
    prints $'bad\nlong.txt' ls -A out
    prints old cat out/bad
    cmp out/long.txt "$LONG.rotated"
    prints 'damaged 1 bad: line 20001: 2 fields, but line 1 has 5' \
        json summary.json '"\(.cause) \(.failed_files) \(.error)"'
}

@test "no file replaces an input or another output" {
    mkdir other
    echo '1 2' | tee a b >other/a
    ln -s a link
    refuses 64 'would replace an input' a -o link
    refuses 64 'would replace an input' a b -o .
    refuses 64 'out/a: an output would replace an output' a other/a -o out
    refuses 64 'the summary would replace an output' a -o new --summary other/../new
    refuses 64 'a: the summary would replace' --summary a b
    prints $'1 2\n1 2' cat a b
    echo stale >old.json
    rotate a --summary old.json --force
    prints 1 json old.json .rows
}

@test "a rerun removes what a killed run has left in the folder" {
    mkdir out
    echo '1 2' | tee a b >out/.b.0123abcd.partial
    rotate a b -o out
    prints 'a b' names_in out
}

@test "an output that cannot be written leaves nothing" {
    refuses 74 'No space left' "$LONG" -o /dev/full
    for name in out.txt out.h5; do
        (ulimit -f 100 && refuses 74 "$name: cannot write" "$LONG" -o $name)
    done
    prints '' ls -A
}

@test "SIGTERM ends it with 75, a summary and no output, even while it waits for a pipe" {
    mkfifo pipe
    track-rotate pipe -o out.txt --threads 1 --summary summary.json --progress progress.json 3>&- &
    exec 8>pipe
    cat "$LONG" >&8
    wait_until 30 test -e progress.json
    kill -TERM $!
    wait $! || code=$?
    exec 8>&-
    ((code == 75 && $(json progress.json .rows) >= 8192))
    prints interrupted json summary.json .cause
    prints $'pipe\nprogress.json\nsummary.json' ls -A
}

@test "memory does not grow with the input" {
    for rows in 50000 1000000; do
        yes '0 0 1 2 3' | head -n $rows | rotate - -o /dev/null --threads 1 --summary $rows.json
        prints $rows json $rows.json .rows
    done
    (($(json 1000000.json .peak_memory_bytes) < $(json 50000.json .peak_memory_bytes) + 2000000))
}

@test "an HDF5 table in degrees is refused, and its further datasets draw a warning" {
    with_h5py "
for name, unit in ('degrees', 'deg'), ('fixed', np.bytes_('mrad')), ('radians', 'rad'):
    with h5py.File(name + '.h5', 'w') as file:
        file['phi'], file['theta'], file['energy'] = [1.0], [2.0], [3.0]
        file['theta'].attrs['units'] = unit"
    refuses 65 '/theta is in degrees' degrees.h5
    refuses 65 '/theta is in mrad' fixed.h5
    run -0 rotate radians.h5
    contains "$output" 'radians.h5: the output leaves out 1 further dataset'
}
