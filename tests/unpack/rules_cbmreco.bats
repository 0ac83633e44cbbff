#!/usr/bin/env bats
# The cbmreco rules for which CbmRoot gave no expected digis: they are worked out from the rules.
# 8 clocks are 25 ns. The cabling is readout_yaml of parameters_helpers.bash.

load parameters_helpers

M=0x10000012
FIRST='timeslice; link 0x2001; microslice'

cbmreco() {
    [[ -e readout.yaml ]] || readout_yaml >readout.yaml
    unpack_all in.tsa --verbatim --rules cbmreco --readout readout.yaml "$@"
}

@test "cbmreco: a hit without a FEB or without a module is dropped" {
    archive in.tsa "$FIRST; hit 40 0 1 0; hit 32 0 1 0; hit 0 0 1 5"
    echo '4: [0]' >mask.yaml
    cbmreco --mask mask.yaml
    digis_are 0,16,$M,0,1
    counted unconnected=2 masked=0
}

@test "cbmreco: e-links end at 42, however long their table is" {
    archive in.tsa "$FIRST; hit 7 0 1 0; hit 8 0 1 0; hit 41 0 1 0; hit 42 0 1 0; hit 44 0 1 0"
    readout_yaml 44 >readout.yaml
    cbmreco
    counted digis=2 unconnected=1 elink_range=2
    warned 'readout.yaml:54: e-links from 42 up'
    unpack_all in.tsa --readout readout.yaml
    counted digis=3 unconnected=1 elink_range=1
    readout_2023_yaml 8 >readout.yaml
    cbmreco
    counted digis=1 unconnected=2 elink_range=2
    unpack_all in.tsa --readout readout.yaml
    counted digis=1 unconnected=0 elink_range=4
}

@test "cbmreco: a time that the offset makes negative is dropped, whatever the walk" {
    archive in.tsa "$FIRST; hit 0 1 1 7; hit 0 2 2 7; hit 0 3 1 8; hit 0 4 2 8"
    echo "{timeOffset: 25, WalkMap: {$M: [[100]]}}" >walk.yaml
    cbmreco --walk walk.yaml
    digis_are 0,0,$M,4,2 0,100,$M,3,1
    counted time_negative=2
}

@test "cbmreco: the limits of time apply after the walk" {
    # Epoch 671088 starts at 2147481600 ns; 655 clocks round to 2047 ns.
    archive in.tsa "$FIRST; hit 0 1 1 0; hit 0 2 2 0; epoch 671088" \
        'hit 0 3 3 655; hit 0 4 4 655; hit 0 5 5 656'
    echo "{timeOffset: 0, WalkMap: {$M: [[-0.9, -1, 0.9, 1, -3]]}}" >walk.yaml
    cbmreco --walk walk.yaml
    digis_are 0,0,$M,1,1 0,2147483647,$M,3,3 0,2147483647,$M,5,5
    counted time_negative=1 time_overflow=1
}

@test "cbmreco: each component takes the table for its number of FEBs, and FEB numbers run on" {
    archive in.tsa 'timeslice; link 0x2002; microslice' \
        'hit 1 2 1 0; hit 9 2 2 8; hit 33 3 3 16; hit 39 127 4 24; hit 17 4 5 32' \
        'link 0x2003; microslice; hit 7 4 6 40; hit 7 5 7 48; hit 9 5 7 48'
    printf '5: [132]\n6: [5]\n' >mask.yaml
    cbmreco --mask mask.yaml
    digis_are 0,0,0x10000032,1917,1 0,25,0x10000032,1917,2 0,50,0x10000032,1914,3 \
        0,75,0x10000032,2046,4 0,125,0x10000032,4,6
    counted masked=2 unconnected=1 pulser_digis=0
}

@test "cbmreco: a component has 5 FEBs or 1, and only a table that is used must have entries" {
    readout_yaml | sed '/0x2002/s/\[\[\([^]]*\)\]\]/[[\1, \1]]/g' >two.yaml
    fails 65 'two.yaml:9: a component has 5 FEBs or 1, not 2' check --verbatim --rules cbmreco --readout two.yaml
    readout_yaml | sed '/^elinksFeb8_5/,$c elinksFeb8_5:\n  []\n...' >empty.yaml
    fails 65 'empty.yaml:9: this component needs the table elinksFeb8_5' check --verbatim --rules cbmreco --readout empty.yaml
    sed /0x2002/d empty.yaml >five.yaml
    quiet check --verbatim --rules cbmreco --readout five.yaml
    readout_yaml 0 | sed '/0x200[13]/d; s/^elinksFeb8_1:/& []/' >one.yaml
    quiet check --verbatim --rules cbmreco --readout one.yaml
}

@test "cbmreco: a mask may have empty lists, and FEBs and channels that do not exist" {
    archive in.tsa "$FIRST; hit 0 0 1 0; hit 1 1 1 0; hit 15 0 1 0"
    printf '1: []\n0x0: [1024, 0x81, -1]\n11: [0]\n2:\n  []\n' >mask.yaml
    cbmreco --mask mask.yaml
    digis_are 0,0,$M,0,1 0,0,$M,2047,1
    warned 'mask.yaml:2: channel 1024 does not' 'channel -1 does not' 'mask.yaml:3: FEB 11 is not'
}

@test "cbmreco: where there is no coefficient there is no walk, and what is too much is ignored" {
    archive in.tsa "$FIRST; hit 0 0 2 80; hit 0 1 3 80; hit 1 0 1 80; hit 2 0 31 80; hit 3 0 1 80" \
        'hit 23 0 1 80; hit 24 0 1 80'
    cat >walk.yaml <<END
timeOffset: -0x10
WalkMap:
  $M:
    - [5, -14]
    - []
    - [$(seq -s , 33)]
  0x10000042: [[9]]
  $((0x10000022)): [[-0], $(repeated 14 '[], ')[2.5], [77]]
END
    cbmreco --walk walk.yaml
    digis_are 0,252,$M,0,2 0,266,$M,1,3 0,266,$M,128,1 0,266,$M,384,1 0,266,0x10000022,0,1 \
        0,268,0x10000022,2047,1 0,297,$M,256,31
    warned 'walk.yaml:6: the coefficients after' 'walk.yaml:7: module 0x10000042 is not' \
        'walk.yaml:8: the rows after'
}

@test "cbmreco: a walk table applies to every module with its address" {
    readout_yaml | sed "s/0x10000022/$M/" >readout.yaml
    archive in.tsa "$FIRST; hit 0 1 1 0; hit 23 2 1 0"
    echo "{timeOffset: 0, WalkMap: {$M: [[40]]}}" >walk.yaml
    cbmreco --walk walk.yaml
    digis_are 0,40,$M,1,1 0,40,$M,2,1
}
