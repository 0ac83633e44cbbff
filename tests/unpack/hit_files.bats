#!/usr/bin/env bats
# The files that the hit finder reads, and those that hold its results.

load hits_helpers

# The records of small.rra, which its header precedes.
RECORD_BYTES=20849

same_records() {
    cmp <(tail -c $RECORD_BYTES "$1") <(tail -c $RECORD_BYTES "$HITS/small.rra")
}

# refuses OPTION FILE SED-SCRIPT MESSAGE
refuses() {
    sed -E "$3" "$2" >bad.txt
    run ! cmp -s "$2" bad.txt
    fails 65 "$4" find_hits small.tsa "$1" bad.txt
    contains "$output" bad.txt
}

# change_hit FILE COLUMN FACTOR SUMMAND: of the first hit of an .rra file.
change_hit() {
    python3 - "$@" "$(cbmunpack dump "$1" --hits | head -n 2)" <<'END'
import csv, struct, sys
path, column, factor, summand, dump = sys.argv[1:]
hit, data = next(csv.DictReader(dump.splitlines())), bytearray(open(path, "rb").read())
at = data.index(struct.pack("3f", *(float(hit[name]) for name in "xyz")))
at += 4 * "x y z time dx dy dxy time_error du dv front back".split().index(column)
kind, number = ("I", int) if column in ("time", "front", "back") else ("f", float)
struct.pack_into(kind, data, at, number(hit[column]) * number(factor) + number(summand))
open(path, "wb").write(data)
END
}

@test "an .rra file has the bytes that CbmRoot's classes write" {
    find_hits small.tsa --verbatim -o out.rra
    same_records out.rra
    find_hits small.tsa --verbatim -o out.h5 --compress
    cbmunpack merge out.h5 -o converted.rra
    same_records converted.rra
}

@test "clusters and hits in CbmRoot's own order are read in ours" {
    run ! same_records "$HITS/small.cbmroot.rra"
    same_dumps "$HITS/small.cbmroot.rra" "$HITS/small.rra" clusters hits
    cbmunpack merge "$HITS/small.cbmroot.rra" -o sorted.rra
    same_records sorted.rra
    run -0 cbmunpack verify "$HITS/small.cbmroot.rra"
    contains "$output" "449 digis, 211 clusters, 160 hits in 6 timeslices"
}

@test "a hit without its cluster is damage" {
    cp "$HITS/small.rra" bad.rra
    change_hit bad.rra back 1 9999
    fails 65 "names a cluster that is not there" cbmunpack verify bad.rra
}

@test "diff allows for CbmRoot's last bits, and for no more" {
    find_hits small.tsa --verbatim -o ours.h5
    run -0 cbmunpack diff ours.h5 "$HITS/small.cbmroot.rra"
    [[ $output == *"211 clusters and 160 hits in 6 timeslices." ]]
    for change in 'x 1 0.00001' 'dy 1.000003 0' 'dxy 1.00001 0'; do
        cp "$HITS/small.rra" theirs.rra
        # shellcheck disable=SC2086 # three words
        change_hit theirs.rra $change
        run -0 cbmunpack diff ours.h5 theirs.rra
        contains "$output" "within the tolerances"
    done
    for change in 'x 1 0.00003' 'dy 1.000005 0' 'dxy 1.00002 0' 'time 1 1' 'z nan 0'; do
        cp "$HITS/small.rra" theirs.rra
        # shellcheck disable=SC2086 # three words
        change_hit theirs.rra $change
        run -1 cbmunpack diff theirs.rra ours.h5
        [[ $output == *"The hits differ"* && $output =~ all\ +160\ +160\ +1\ +1 ]]
    done
}

@test "two files of ours must agree in every bit" {
    find_hits small.tsa -o a.rra
    cp a.rra b.rra
    change_hit b.rra x 1 0.00001
    run -1 cbmunpack diff a.rra b.rra
}

@test "--store chooses among the tables, and changes no value" {
    find_hits small.tsa -o all.h5
    for ending in h5 rra csv; do
        for table in clusters hits; do
            find_hits small.tsa --store $table -o "one.$ending" --summary one.json
            prints '211 160' json one.json '"\(.clusters) \(.hits)"'
            same_dumps all.h5 "one.$ending" $table
            cbmunpack diff all.h5 "one.$ending"
        done
    done
    fails 64 "no table clusters, only hits" cbmunpack dump one.h5 --clusters
    fails 64 "would lack the clusters" find_hits small.tsa -o all.csv
}

@test "merge joins parts with hits and events, and refuses other cuts" {
    options=(--trigger '20,4,10,-10,40')
    find_hits small.tsa "${options[@]}" -o all.h5
    find_hits small.tsa "${options[@]}" --limit 3 -o first.h5
    find_hits small.tsa "${options[@]}" --skip 3 -o second.h5
    cbmunpack merge second.h5 first.h5 -o merged.h5
    same_dumps all.h5 merged.h5 clusters hits event_hits
    prints '211 160' jq --raw-output '"\(.clusters) \(.hits)"' <(cbmunpack info --json merged.h5)
    find_hits small.tsa "${options[@]}" --skip 3 --reco-config "$HITS/cuts/wide.yaml" -o wide.h5
    run ! cbmunpack merge first.h5 wide.h5 -o mixed.h5
    [[ $output == *hit_cuts_setting* || $output == *reco_config* ]]
}

@test "the files can be named one by one, in any spelling of a text file" {
    find_hits small.tsa -o expected.h5
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$HIT_FINDER"; } >finder.yaml
    tr '\t\n' '  ' <"$HITS/setup/LandauWidthTable.txt" >landau.txt
    printf 'other: [1]\nsts:\n  timeCutClusterSig: 4.0\n  memory: {a: 1}\n' >MainConfig.yaml
    find_hits small.tsa --hitfinder finder.yaml --landau-table landau.txt \
        --reco-config MainConfig.yaml -o found.h5 2>said
    [[ $(<said) != *warning* ]]
    same_dumps expected.h5 found.h5 clusters hits
}

@test "a wrong hit finder file is refused with its line" {
    refuse() { refuses --hitfinder "$HIT_FINDER" "$@"; }
    refuse '/deadTime/d' deadTime
    refuse 's/noise: 1000/noise: .inf/' "bad.txt:8"
    refuse 's/nChannels: 2048/nChannels: 1024/' "must be 2048"
    refuse '/^  - address/,/^\.\.\./d' modules
    refuse 's/0x10008012/0x10008002/' "listed twice"
    refuse 's/0x10008012/0x10008013/' "no module's address"
    refuse 's/0x10008012/0x10208012/' "no module's address"
    refuse 's/nAdc: 31/nAdc: 0/' "ADC values"
    refuse 's/dynamicRange: .*/dynamicRange: 0/' "above 0"
    refuse 's/dynamicRange: .*/dynamicRange: 1e30/' "single precision"
    refuse 's/threshold: .*/threshold: -1/' "a charge"
    refuse 's/timeResolution: .*/timeResolution: 0/' "above 0"
    refuse 's/timeResolution: .*/timeResolution: 10001/' 10000
    refuse 's/dY: .*/dY: -1/' "above 0"
    refuse 's/pitch: .*/pitch: 0/' "above 0"
    refuse 's/stereoB: .*/stereoB: 85.1/' "an angle"
    refuse 's/dY: .*/dY: 800/' "more than 16 times"
    refuse 's/rotation: \[1, /rotation: [/' rotation
}

@test "a wrong Landau table or file of cuts is refused" {
    table=$HITS/setup/LandauWidthTable.txt
    refuses --landau-table "$table" '1!d' "at least two"
    refuses --landau-table "$table" '9s/\t.*//' "no width"
    refuses --landau-table "$table" '2s/9000/1000/' "above the first"
    refuses --landau-table "$table" '1i # charge, width' "without comments"
    refuses --reco-config "$HITS/cuts/zero.yaml" 's/^sts/tof/' sts
    refuses --reco-config "$HITS/cuts/zero.yaml" 's/: 0/: 10001/' 10000
}

@test "options that cannot work are usage errors, and surprises get a warning" {
    fails 64 "--reco-config needs --hits" unpack "$HITS/small.tsa" --reco-config cuts.yaml
    fails 64 "--hitfinder or --parameters" unpack "$HITS/small.tsa" --hits
    synth tof.tsa --detectors tof --write-parameters tof
    fails 64 "needs sts" cbmunpack unpack tof.tsa --parameters tof --run 2391 --detectors tof --hits

    cp -r "$HITS/setup" setup
    cp "$HITS/cuts/none.yaml" setup/RecoParams.yaml
    run -0 cbmunpack unpack "$HITS/small.tsa" --parameters setup --run 3400 --hits
    contains "$output" "RecoParams.yaml is not read" "160 hits"
    sed 's/0x100/0x101/' "$HIT_FINDER" >other.yaml
    run -0 find_hits small.tsa --hitfinder other.yaml
    contains "$output" "lists no module of the cabling" "0 hits"
}

@test "the estimate allows for the memory and the output of hits" {
    make_tracks . --tracks 200 --collisions 200
    options=(a.tsa --parameters parameters --run 2391)
    cbmunpack estimate "${options[@]}" -o out.h5 >digis.json
    for compress in '' --compress; do
        cbmunpack estimate "${options[@]}" --hits $compress -o out.h5 >hits.json
        track_hits $compress -o out.h5
        share=$((100 * $(json hits.json .output_bytes) / $(size_of out.h5)))
        echo "the estimate is $share % $compress"
        ((share > 85 && share < 200))
    done
    (($(json hits.json .megabytes) > $(json digis.json .megabytes)))
}

@test "events that --store asks for are not left out of a file" {
    printf '%s\n' 'trigger: {detector: STS, window: 20, threshold: 4, deadtime: 10}' \
        'eventbuilder: {STS: [-10, 40]}' >events.yaml
    for name in a.rra a.csv; do
        fails 64 'would lack the events' find_hits small.tsa --event-config events.yaml \
            --store hits,events -o $name
    done
}
