#!/usr/bin/env bats
# Data that are lost with whole components or microslices, and --max-loss.

load stream_helpers
load parameters_helpers

GOOD='microslice; hit 13 1 1 0; hit 13 2 1 0; hit 13 3 1 0'

# Of 100 bytes in the core, 20 each are of an unknown link, of an unknown format, and without a head.
lossy() {
    archive "$1" 'timeslice 2' "link 0x1003; $GOOD; $GOOD; $GOOD" \
        "link 0x1234; microslice; hit 0 1 1 0; microslice; $GOOD" "link 0x1004 0x21; $GOOD" \
        "link 0x1002; headless$(repeated 5 '; hit 13 1 1 0')"
}

# zeros FILE POSITION COUNT
zeros() {
    head -c "$3" /dev/zero | dd of="$1" seek="$2" oflag=seek_bytes conv=notrunc status=none
}

@test "a loss above the limit fails, names links and causes, and leaves no output" {
    lossy in.tsa
    for backend in reference cpu; do
        fails 65 'in.tsa: 60 % of the data' unpack in.tsa --backend $backend -o a.h5 \
            --histograms a.hist --summary s.json
        contains "$output" 'link 0x1234 is not in the cabling (20 B)' '--max-loss 60' \
            'link 0x1004 has an unknown format' 'link 0x1002 has damaged microslices'
        prints 'data_lost true 40 20' \
            json s.json '"\(.cause) \(.lost_percent == 60) \(.skipped_bytes) \(.damaged_bytes)"'
    done
    fails 65 '60 %' unpack - --max-loss 59.9 -o a.h5 < <(cat in.tsa)
    fails 65 '60 %' unpack in.tsa --rotate 1 -o a.h5
    prints 'in.tsa s.json' names_in .
}

@test "an accepted loss is still told, also at the top of a report" {
    lossy in.tsa
    echo 'readout = "mcbm2022"; max_loss = 60.5;' >a.cfg
    fails 0 'warning: 60 % of the data' unpack in.tsa --max-loss 60% -o a.h5 --histograms a.hist
    fails 0 'warning: 60 % of the data' unpack in.tsa --setup a.cfg
    cbmunpack merge a.h5 -o merged.h5
    for input in a.h5 a.hist merged.h5; do
        cbmunpack report $input --json >report.json
        contains "$(json report.json '.notes[0]')" '60 % of the raw data were lost'
        prints true json report.json '.lost_percent == 60'
    done
}

@test "--verbatim has no limit unless one is given" {
    lossy in.tsa
    fails 0 'are lost' unpack in.tsa --verbatim
    fails 65 'are lost' unpack in.tsa --verbatim --max-loss 1
    for value in -1 101 nan 1,5 much; do
        fails 64 'needs a percentage' unpack in.tsa --max-loss=$value
    done
}

@test "zeros inside an archive are a loss, in contents and in descriptors" {
    synth good.tsa --shape run2391 --size 40M
    unpack good.tsa --max-loss 0
    # The first descriptor of link 0x1003.
    local first
    first=$(LC_ALL=C grep -obUaP -m1 '\xdd\x01\x03\x10..\x10\x20' good.tsa | head -1 | cut -d: -f1)
    while read -r offset count cause; do
        cp good.tsa bad.tsa
        zeros bad.tsa $((first + offset)) "$count"
        fails 65 "$cause" unpack bad.tsa --summary s.json
        prints data_lost json s.json .cause
    done <<'END'
100000 1000000 link 0x1003 has damaged microslices
64 1000000 link 0x1003 has zeros in place of microslice descriptors
0 32 a component has zeros in place of microslice descriptors
END
}

@test "a worker fails on a loss, and a live stream keeps what it has recorded" {
    lossy in.tsa
    listen cbmunpack serve in.tsa --publish "$LOOPBACK"
    fails 65 'live.h5 is kept' unpack "$ADDRESS" --limit 1 -o live.h5
    cbmunpack verify live.h5
    listen cbmunpack serve in.tsa --share "ipc://$PWD/socket" --workers 1
    fails 65 '60 %' unpack --pull "$ADDRESS" -o part.h5
    [[ ! -e part.h5 ]]
}
