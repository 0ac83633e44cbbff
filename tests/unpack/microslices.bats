#!/usr/bin/env bats
# Microslice archives, and how they are cut into timeslices.

load stream_helpers

EPOCHS_IN_10_MS=3125

# link NAME ID MICROSLICES: one every 10 ms, each with a hit in its first and in its last epoch.
link() {
    awk -v id="$2" -v count="$3" -v step=$EPOCHS_IN_10_MS 'BEGIN {
        print "timeslice; link", id
        for (i = 0; i < count; i++)
            print "microslice", i * step, "; hit 0 1 5 8; epoch", (i + 1) * step - 1, "; hit 0 2 5 8"
    }' | python3 "$BATS_TEST_DIRNAME/write_archive.py" "$1"
}

setup_file() {
    export LONG=$BATS_FILE_TMPDIR/long.msa TIMES=$BATS_FILE_TMPDIR/times.csv
    link "$LONG" 0x1003 1000
    # The 13th microslice is the last that starts within 128 ms.
    awk 'BEGIN {
        for (i = 0; i < 1000; i++)
            printf "%d,%d\n%d,%d\n", i / 13, i % 13 * 1e7 + 25, i / 13, (i % 13 + 1) * 1e7 - 3200 + 25
    }' >"$TIMES"
}

has_all_hits() {
    cbmunpack dump "$1" | tail -n +2 | cut -d, -f1,2 | cmp - "$TIMES"
}

@test "ten seconds lose no hit, under any rules" {
    for rules in plain production cbmreco; do
        for backend in reference cpu; do
            unpack "$LONG" --rules $rules --verbatim --backend $backend -o a.h5 --summary s.json
            has_all_hits a.h5
            prints "77 1000" json s.json '"\(.timeslices) \(.microslices)"'
        done
    done
}

@test "nor do they from standard input through a stream" {
    listen bash -c "cat '$LONG' | cbmunpack serve - --publish '$LOOPBACK'"
    unpack "$ADDRESS" --rules production --time-offset 0 --limit 77 -o a.h5
    ends_with 0 "$SERVER"
    has_all_hits a.h5
}

@test "a microslice of another link gets that link's modules" {
    link a.msa 0x1003 1
    link b.msa 0x1005 1
    # The last record: a descriptor, a length and five words.
    tail -c $((32 + 8 + 20)) b.msa | cat a.msa - >both.msa
    unpack a.msa b.msa -o apart.csv
    unpack both.msa -o both.csv
    cmp <(cut -d, -f2- apart.csv) <(cut -d, -f2- both.csv)
    prints 2 grep -c ^1, both.csv
}

@test "--limit does not hide a cut inside the last timeslice" {
    link a.msa 0x1003 5
    truncate -s -3 a.msa
    fails 65 "cut off" unpack a.msa --limit 1 -o a.h5
    unpack a.msa --limit 1 --allow-truncated --summary s.json
    prints "8 true" json s.json '"\(.digis) \(.truncated)"'
}
