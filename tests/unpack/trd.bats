#!/usr/bin/env bats
# The TRD: its two formats, its default mode and its parameter file.

load detector_helpers

YAML=$DATA/params/trd.yaml
SAMPLES='link 0x5100 0x01 0x40'
FEATURES='link 0x5100 0x10 0x40'

trd() {
    unpack_all a.tsa --detectors trd --trd-readout "$YAML" "$@"
}

# feature KIND ELINK CHANNEL CHARGE STAMP [FINE [MULTI-HIT]]
feature() {
    printf 'bytes 8 %u;' $(($1 << 62 | $2 << 54 | $3 << 50 | $4 << 41 | ${7:-0} << 26 | ${6:-0} << 21 | $5))
}

# message ELINK CHANNEL STAMP FLAGS SAMPLE...: its frames. FLAGS has the kind and the multi-hit flag.
message() {
    local elink=$(($1 << 24)) bits='' sample bit
    for sample in "${@:5}"; do
        for bit in {8..0}; do bits+=$((sample >> bit & 1)); done
    done
    echo $((elink | 1 << 21 | $2 << 17 | $3 << 9 | $4 << 6 | 2#${bits:0:6}))
    for ((bit = 6; ${#bits} - bit > 18; bit += 22)); do
        sample=${bits:bit:22}0000
        echo $((elink | 1 << 22 | 2#${sample:0:22}))
    done
    sample=${bits:bit}$(repeated 18 0)
    echo $((elink | 1 << 20 | ($# - 4) % 4 << 18 | 2#${sample:0:18}))
}

# pulse STAMP CHARGE: a message of 7 samples on the first pad.
pulse() {
    message 0 0 "$1" 1 0 -256 -256 $(($2 - 256)) -256 -256 -256
}

# epoch A [B C [ERROR]]
epoch() {
    echo $((3 << 22 | ${3:-$1} << 16 | ${2:-$1} << 10 | $1 << 4 | ${4:-0}))
}

# streams 'FRAME...' ['FRAME...']: a microslice's content.
streams() {
    local low high i
    read -ra low <<<"${1//$'\n'/ }"
    read -ra high <<<"${2//$'\n'/ }"
    for ((i = 0; i < ${#low[@]} || i < ${#high[@]}; i++)); do
        printf 'bytes 4 %u; bytes 4 %u;' "${low[i]:-0}" "${high[i]:-0}"
    done
}

@test "a TRD message gives its pad, its peak above the baseline, and its trigger" {
    # The first sample is 144, which as a baseline means 144 / 4 - 256.
    archive a.tsa "timeslice; $SAMPLES; headless; $(streams \
        "$(message 0 1 101 2 144 -200 -90 -130) $(message 1 1 100 5 -3 50)" \
        "$(message 0 15 100 6 144 -250 -250 -250 -250)")"
    trd
    gives trd 5250,0x00000035,101,53,2 5250,0x00000015,16,0,3 5312,0x00000015,23,130,1
    prints timeslice,time,address,pad,charge,trigger head -n 1 dump.csv
    run ! grep dropped warnings
}

@test "the eighth sample of a TRD message can be the peak only if it is the last" {
    archive a.tsa "timeslice; $SAMPLES; headless; $(streams "$(message 0 0 16 1 0 1 2 3 4 5 6 255)
        $(message 0 0 17 1 0 1 2 3 4 5 6 255 255) $(message 0 0 18 1 0 {1..31})" '')"
    trd
    gives trd 0,0x00000015,7,511,0 62,0x00000015,7,262,0 125,0x00000015,7,262,0
}

@test "the next TRD epoch advances the time, and a repeat or a jump does not" {
    archive a.tsa "timeslice; $SAMPLES; headless; $(streams "$(epoch 63) $(epoch 63) $(pulse 0 1)
        $(epoch 9 0 0) $(pulse 0 2) $(epoch 7) $(pulse 0 3) $(epoch 8 1 2) $(epoch 8 1 2) $(pulse 0 4)
        $(epoch 61) $(epoch 5 5 5 1) $(pulse 0 5)" "$(pulse 16 6)")"
    trd
    gives trd 0,0x00000015,7,6,0 15000,0x00000015,7,1,0 31000,0x00000015,7,2,0 \
        31000,0x00000015,7,3,0 47000,0x00000015,7,4,0 63000,0x00000015,7,5,0
    counted trd_bad_epoch=2
}

@test "damaged TRD frames are counted, and an unknown one ends its microslice" {
    local frames
    mapfile -t frames < <(pulse 16 1)
    archive a.tsa "timeslice; $SAMPLES; headless; $(streams "${frames[*]:1} ${frames[*]:0:3} $((1 << 18))
        ${frames[*]:0:3} $((frames[3] | 1 << 24)) ${frames[*]:0:3} $((frames[3] ^ 3 << 18))
        $(message 0 0 16 1 5) $(message 2 0 16 1 1 2) $(message 1 2 16 1 1 2) 1 $(pulse 16 2)" \
        "$(pulse 16 3)")" "headless 1; $(streams "${frames[*]:0:3}" '') byte 1"
    trd
    gives trd 0,0x00000015,7,1,0 0,0x00000015,7,1,0
    counted trd_stray_words=3 trd_missing_end=2 trd_info_words=1 trd_elink_mismatch=1 \
        trd_corrupt_end=1 trd_few_samples=1 trd_unconnected=2 trd_unknown_word=1 lost_percent=0.0
}

@test "extracted features have exact times, and CbmRoot's steps of 8 ns only with --verbatim" {
    local hits
    hits="$(feature 1 0 1 300 1000 3 2)$(feature 0 0 0 1 1000)$(feature 2 1 0 511 1000 2)"
    archive a.tsa "timeslice; $FEATURES; headless; $hits; headless 39600; $(repeated 3 "$hits")"
    local early=('61488,0x00000015,23,300,2' '61492,0x00000035,100,511,1')
    trd
    gives trd "${early[@]}" 126781488,0x00000015,23,300,2{,,} 126781492,0x00000035,100,511,1{,,}
    trd --verbatim
    gives trd "${early[@]}" 126781488,0x00000015,23,300,2{,,} 126781496,0x00000035,100,511,1{,,}
}

@test "TRD hits before their timeslice are kept only with --verbatim, and come last" {
    archive a.tsa "timeslice; $FEATURES; headless; $(feature 1 0 0 1 15)$(feature 1 0 0 2 16)" \
        "$SAMPLES; headless; $(streams "$(pulse 15 3)" '')"
    trd
    gives trd 0,0x00000015,7,2,0
    counted trd_digis=1 trd_time_wrapped=2
    trd --verbatim
    gives trd 0,0x00000015,7,2,0 18446744073709551553,0x00000015,7,1,0 \
        18446744073709551554,0x00000015,7,3,0
    counted trd_digis=3 trd_time_wrapped=2
}

@test "the overlap of the TRD is unpacked only with --verbatim" {
    archive a.tsa "timeslice 1; $FEATURES; headless; $(feature 1 0 0 1 16) headless 1; $(feature 1 0 0 2 16)"
    trd
    gives trd 0,0x00000015,7,1,0
    trd --verbatim
    gives trd 0,0x00000015,7,1,0 3200,0x00000015,7,2,0
}

@test "TRD microslices outside their timeslice, or of an unknown link or format, count as lost" {
    local hit
    hit=$(feature 1 0 0 1 100)
    archive a.tsa "timeslice; $FEATURES; headless; $hit headless 671088; $hit headless 671089; $hit" \
        "link 0x5100 0x02 0x40; headless; $hit link 0x5102 0x10 0x40; headless; $hit"
    fails 65 '60 % of the data' cbmunpack unpack a.tsa --detectors trd --trd-readout "$YAML"
    trd --max-loss 60
    counted trd_digis=1 trd_time_overflow=1 trd_bad_time=1 trd_damaged_bytes=8 \
        trd_skipped_microslices=1 trd_skipped_components=1 lost_percent=60.0
}

@test "the offsets under the key 0 hold for all TRD links, and the offset may be negative" {
    sed 's/: 1000/: -1000/; $a\  0: [-1, 30, 0]' "$YAML" >offsets.yaml
    archive a.tsa "timeslice; $SAMPLES; headless; $(streams "$(message 1 0 1 1 0 1)" '')" \
        "link 0x5101 0x10 0x40; headless; $(feature 1 0 0 2 2)"
    unpack_all a.tsa --detectors trd --trd-readout offsets.yaml
    gives trd 1032,0x00000035,100,1,0 1126,0x00000005,300,2,0
}

@test "the run chooses the TRD's file in the parameter folder" {
    mkdir folder
    for pair in 2723:TrdReadoutSetup_mcbm2022 2724:TrdReadoutSetup_mcbm2024 2917:TrdReadoutSetup_mcbm2024 \
        {2918,3399}:mcbm2024_05/TrdReadoutSetup 3400:mcbm2025_02/TrdReadoutSetup; do
        fails 66 "folder/${pair#*:}.yaml" check --detectors trd --parameters folder --run "${pair%:*}"
    done
    fails 64 '--trd-readout or --parameters' check --detectors trd
}

@test "a bad TRD readout is refused with its line and the cause" {
    refuses_edit trd "$YAML" '/^timeOffset/d' 'needs the key timeOffset'
    refuses_edit trd "$YAML" 's/: 1000/: 2147483648/' 'bad.yaml:2: '
    refuses_edit trd "$YAML" 's/53002/65536/' 'bad.yaml:5: '
    refuses_edit trd "$YAML" 's/3, 4\]/3, x]/' 'bad.yaml:6: '
    refuses_edit trd "$YAML" '7s/0x5101/20736/' "bad.yaml:7: readoutMap has the key '20736' twice"
    refuses_edit trd "$YAML" 's/\[9\]/[-9]/' 'bad.yaml:15: '
    refuses_edit trd "$YAML" 's/\[\[300\]\]/[300]/' 'bad.yaml:17: an e-link of channelMap'
    refuses_edit trd "$YAML" 's/0x5100: \[500,/0: [/' 'has 2 offsets under the key 0, but link 0x5100 has 3'
    refuses_edit trd "$YAML" '1s/.*/---/; 16,19d' 'cut off: channelMap lacks some links'
    fails 65 "a link of a TRD's readoutMap" check --detectors trd --trd-readout "$DATA/params/trd2d.yaml"
}

@test "TRD digis have CbmRoot's bytes in an .rra file, and survive it" {
    archive one.tsa "timeslice; $FEATURES; headless; $(feature 1 1 1 300 1000 0 1)"
    cbmunpack unpack one.tsa --detectors trd --trd-readout "$YAML" -o one.rra --no-sync
    contains "$(od -An -v -tx1 one.rra | tr -d ' \n')" 65001840e09304003cf0000000000000
    survives_rra trd
}
