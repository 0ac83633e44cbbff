#!/usr/bin/env bats
# Events of several detectors.

load parameters_helpers
load stream_helpers

setup_file() {
    export ARCHIVE=$BATS_FILE_TMPDIR/2391_a.tsa PARAMETERS=$BATS_FILE_TMPDIR/parameters
    export CONFIG=$PARAMETERS/EventbuildConfig.yaml
    synth "$ARCHIVE" --detectors all --write-parameters "$PARAMETERS" --timeslices 3
}

# build CONFIG OPTION...
build() {
    cbmunpack unpack "$ARCHIVE" --parameters "$PARAMETERS" --detectors all --no-sync \
        --event-config "$@"
}

# check_config DETECTORS OPTION...: on the file c.yaml.
check_config() {
    check --parameters "$PARAMETERS" --run 2391 --event-config c.yaml --detectors "$@"
}

# edited SED-SCRIPT: makes c.yaml of the file with every key.
edited() {
    sed -E "$1" "$DATA/params/events.yaml" >c.yaml
}

# same A B: whether diff finds the same digis of all detectors, and the same events.
same() {
    run -0 cbmunpack diff "$@"
    contains "$output" "The same" "trd2d digis" "events in 3 timeslices"
}

@test "every backend and number of threads gives the events of the reference" {
    for only in '' --events-only; do
        build "$CONFIG" $only --backend reference -o reference.h5
        for threads in 1 5; do
            build "$CONFIG" $only --backend cpu --threads $threads -o cpu.h5 --compress
            same reference.h5 cpu.h5
        done
    done
}

@test "ranges are the windows, and --events-only keeps each of their digis once" {
    need_h5py
    cat >c.yaml <<'END'
trigger: {detector: STS, window: 0, threshold: 0, deadtime: -1}
eventbuilder: {STS: [-2, 2], TOF: [-500, 700.5], TRD: [0, 300], RICH: [-60, 60]}
END
    # One timeslice with several batches of digis, and of events.
    synth big.tsa --detectors all --write-parameters parameters --shape sparse --collisions 500
    for only in '' --events-only; do
        cbmunpack unpack big.tsa --parameters parameters --run 2391 --detectors all --no-sync \
            --event-config c.yaml $only -o "out$only.h5" --summary out.json
    done
    (($(json out.json .events) > 140000))
    h5py_python "$BATS_TEST_DIRNAME/check_events.py" out.h5 out--events-only.h5 \
        sts=-2,2 tof=-500,700.5 trd=0,300 rich=-60,60
}

@test "by default the overlap gives no second event, and the pulser is in none" {
    synth a.tsa --detectors all --write-parameters parameters --timeslices 3 --collisions 50
    echo '{trigger: {detector: BMON, window: 0, threshold: 1, deadtime: -1},
           eventbuilder: {STS: [-1e9, 1e9]}}' >c.yaml
    for mode in '' --verbatim; do
        cbmunpack unpack a.tsa --parameters parameters --run 2391 --detectors sts,bmon $mode \
            --event-config c.yaml --summary out.json
        prints "$(json a.tsa.json "${mode:+.verbatim | }\"\(.bmon_digis) \(.digis)\"")" \
            json out.json '"\(.events) \(.event_digis)"'
    done
}

@test "a configuration of the STS alone gives the events of --trigger" {
    echo '{trigger: {detector: sts, window: 10, threshold: 20, deadtime: 50},
           eventbuilder: {sts: [-20.5, 30]}}' >c.yaml
    unpack "$ARCHIVE" --event-config c.yaml -o a.h5 --summary a.json
    unpack "$ARCHIVE" --trigger 10,20,50,-20.5,30 -o b.h5 --summary b.json
    prints "$(json a.json '[.events, .event_digis]')" json b.json '[.events, .event_digis]'
    diff <(cbmunpack dump a.h5 --events | awk -F, 'NR > 1 { print $1, 2 * $2, $3 }') \
        <(cbmunpack dump b.h5 --events | awk -F, 'NR > 1 { print $1, 2 * $2, $3 }')
    (($(json a.json .events) > 20))
}

@test "events go into an .rra file and come back as ranges, also without the other digis" {
    sed 's/TRD: .*/TRD: [-30000, 30000]/' "$CONFIG" >overlapping.yaml
    for only in '' --events-only; do
        build overlapping.yaml $only -o a.h5
        build overlapping.yaml $only -o a.rra
        same a.h5 a.rra
        cbmunpack merge a.rra -o back.h5 --no-sync
        cbmunpack merge back.h5 -o again.rra --no-sync
        cmp <(python3 "$BATS_TEST_DIRNAME/rra_tool.py" records a.rra) \
            <(python3 "$BATS_TEST_DIRNAME/rra_tool.py" records again.rra)
    done
}

@test "an event in an .rra file whose digis are not those of its timeslice is damage" {
    echo '{trigger: {detector: RICH, window: 0, threshold: 1, deadtime: 1e9},
           eventbuilder: {RICH: [0, 1e9]}}' >c.yaml
    build c.yaml -o a.rra --limit 1
    cbmunpack verify a.rra
    flip_byte a.rra $(($(size_of a.rra) - 1000))
    fails 65 "an event has other digis" cbmunpack verify a.rra
}

@test "parts merge to the whole, and a set-up file can name the configuration" {
    build "$CONFIG" -o whole.h5
    printf 'parameters = "%s"; detectors = "all"; event_config = "%s";\n' \
        "$PARAMETERS" "$CONFIG" >all.cfg
    cbmunpack unpack "$ARCHIVE" --setup all.cfg --skip 1 -o late.h5 --no-sync
    cbmunpack unpack - --run 2391 --setup all.cfg --limit 1 -o early.h5 --no-sync <"$ARCHIVE"
    cbmunpack merge late.h5 early.h5 -o merged.h5 --no-sync
    same whole.h5 merged.h5
}

@test "workers that share an archive, and a subscriber, give the same events" {
    local options=(--parameters "$PARAMETERS" --run 2391 --detectors all --event-config "$CONFIG"
        --no-sync)
    build "$CONFIG" -o whole.h5
    listen cbmunpack serve "$ARCHIVE" --share "$LOOPBACK" --workers 1 --detectors all
    cbmunpack unpack --pull "$ADDRESS" "${options[@]}" -o pulled.h5
    ends_with 0 "$SERVER"
    same whole.h5 pulled.h5
    listen cbmunpack serve "$ARCHIVE" --publish "$LOOPBACK" --subscribers 1
    cbmunpack unpack "$ADDRESS" "${options[@]}" --limit 3 -o live.h5
    same whole.h5 live.h5
}

@test "a file that CbmRoot would refuse or misread is refused with its line and cause" {
    while IFS='|' read -r script message; do
        edited "$script"
        fails 65 "$message" check_config sts,bmon,tof
    done <<'END'
1s/.*/v0trigger: {a: 1}/|c.yaml:1: v0trigger replaces the digi trigger
1s/.*/hit_mult_trigger: {a: 1}/|c.yaml:1: hit_mult_trigger replaces
s/  RICH:/  windows:/|c.yaml:11: this is the older layout
s/detector: TOF/detector: MVD/|is no detector
s/BMON: 1,/T0: 1,/|is no detector
s/RICH/tof/|twice
s/^    STS: 1/    MUCH: 1/|c.yaml:15: only STS and TOF have layers
s/20.5/-1/|c.yaml:4: the trigger's window cannot be negative
s/20.5/nan/|c.yaml:4:
s/old: 6/old: 2147483648/|c.yaml:5:
s/old: 6/old: -1/|c.yaml:5:
s/STS: 2/STS: -2/|c.yaml:13:
s/-50, 50/-50/|c.yaml:8:
/deadtime/d|deadtime
7,11d|eventbuilder
END
}

@test "a file that can give no events is taken, with a warning that says why" {
    while IFS='|' read -r script message; do
        edited "$script"
        build c.yaml --summary out.json -o out.h5 2>warnings
        warned "$message"
        prints 0 json out.json .events
        prints timeslice,time,sts,bmon,tof,much,trd,trd2d,rich cbmunpack dump out.h5 --events
    done <<'END'
s/detector: TOF/detector: TRD2D/|no triggers, as trd2d gives none
s/detector: TOF/detector: PSD/|no triggers, as psd is not among
s/^    BMON:/    STS:/|sts, which has maskedChannels
s/^  STS:/  MVD:/|sts, which has no window
s/BMON: 1,/FSD: 1,/|fsd, which is not among
END
    warned "no event will be kept"
}

@test "the stations of TOF are read only if they are needed, and are checked" {
    edited ''
    check_config sts,bmon --tof-hitfinder missing.yaml
    fails 66 missing.yaml check_config sts,bmon,tof --tof-hitfinder missing.yaml
    check_config sts,bmon,tof --tof-hitfinder "$DATA/params/tof_stations.yaml" 2>warnings
    run ! grep tof_stations warnings
    for script in 's/NbSm: .2/NbSm: [3/' 's/2, 3/2/' 's/2, 0/2, 1/; /- \[\]/d' 's/Id: 1/: 1/'; do
        sed "$script" "$DATA/params/tof_stations.yaml" >bad.yaml
        fails 65 bad.yaml: check_config sts,bmon,tof --tof-hitfinder bad.yaml
    done
}

@test "TOF counters of type 5, or beyond the lists, have no station" {
    local counters
    counters="[$(repeated 20 '{trackingStationId: 3}, ')]"
    edited 's/TOF: 2/TOF: 1/; /masked|0x0/d'
    echo "{NbSm: [4], NbRpc: [5], rpcs: [$counters]}" >some.yaml
    echo "{NbSm: [0, 0, 0, 0, 0, 4], NbRpc: [5, 0, 0, 0, 0, 5], rpcs: [[], [], [], [], [], $counters]}" >none.yaml
    build c.yaml --tof-hitfinder some.yaml --summary some.json
    build c.yaml --tof-hitfinder none.yaml --summary none.json
    (($(json some.json .events) > 20 && $(json none.json .events) == 0))
}

@test "--trigger and --event-config exclude each other" {
    fails 64 "--trigger cannot go with --event-config" build "$CONFIG" --trigger 1,1,1,1,1
}

@test "events that a .csv or .rra file cannot hold are not left out unsaid" {
    from_archive=(cbmunpack unpack "$ARCHIVE" --parameters "$PARAMETERS" --no-sync)
    fails 0 'events are left out of a.rra' "${from_archive[@]}" --trigger 10,9,50,-20,30 -o a.rra
    echo '{trigger: {detector: STS, window: 10, threshold: 9, deadtime: 50}, eventbuilder: {}}' >c.yaml
    fails 0 'events are left out of a.csv' "${from_archive[@]}" --event-config c.yaml -o a.csv
    run -0 "${from_archive[@]}" --event-config c.yaml -o b.rra
    [[ $output != *'events are left out'* ]]
}
