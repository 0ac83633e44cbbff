#!/usr/bin/env bats
# The production rules. Where CbmRoot gave no expected digis, they are worked out from the rules.
#
# 8 clocks are 25 ns. These e-links of mcbm2022 are used:
#   link    e-link  FEB  ASIC  side  module
#   0x1003  13      3    0     n     0x10008002
#   0x1003  18      3    1     n     0x10008002
#   0x1003  3       4    0     p     0x10008002
#   0x1003  19      1    0     n     0x10018002
#   0x1002  38      5    0     n     0x10107c02, pulser
#   0x1006  35      10   0     n     0x101ffc02, pulser

load parameters_helpers

M=0x10008002
FIRST='timeslice; link 0x1003; microslice'
CHECK=(check --verbatim --rules production --readout mcbm2022)

production() {
    unpack_all --verbatim --rules production --readout mcbm2022 "$@"
}

@test "production: the digis of CbmRoot's unpacker, with the invented tables of tests/data" {
    production "$DATA/duplicates.tsa" --mask "$DATA/params/mask.par" --walk "$DATA/params/walk.par" \
        --asic-offsets "$DATA/params/asic_offsets.par" --time-offset=-970 \
        --adc-cut 1:1,2:1,3:1,4:1 --duplicates time
    local backend sha256=e51d0226a03c5c9a436c1c9059bb06c6592a06e45cf388bd5669a786ffd4bebf
    for backend in reference cpu; do
        prints "$sha256  -" sha256sum < <(cbmunpack dump $backend.h5)
    done
}

@test "production: times are truncated, (-1, 0) gives 0, and -1 is dropped" {
    archive in.tsa "$FIRST; hit 13 1 5 0; hit 18 2 5 0; hit 18 3 5 1; hit 19 4 5 5"
    echo "$(repeated 24 '0 ')0.999 1" >offsets.par
    production in.tsa --asic-offsets offsets.par
    digis_are 0,0,$M,1,5 0,2,$M,131,5 0,15,0x10018002,4,5
    counted time_negative=1
}

@test "production: a hit before the timeslice is dropped even if the offset would save it" {
    archive in.tsa "$FIRST; hit 13 1 5 0; microslice -1; hit 13 2 5 1023"
    production in.tsa --time-offset -970
    digis_are 0,970,$M,1,5
    counted time_negative=1
}

@test "production: the limit of 2^31 ns applies to the corrected time" {
    # Epoch 671088 starts at 2147481600 ns; 655 clocks are 2046.875 ns.
    archive in.tsa "$FIRST; epoch 671088; hit 13 1 5 655; hit 13 2 5 656; epoch 671089; hit 13 3 5 0"
    production in.tsa --time-offset=-1
    digis_are 0,2147483647,$M,1,5
    counted time_overflow=2
    production in.tsa --time-offset=-2
    counted digis=0 time_overflow=3
    production in.tsa --time-offset 2000
    digis_are 0,2147481646,$M,1,5 0,2147481650,$M,2,5 0,2147482800,$M,3,5
}

@test "production: the time offset may be any 32-bit number" {
    archive in.tsa "$FIRST; hit 13 1 5 0; hit 13 2 5 1; epoch 671089; hit 13 3 5 0"
    production in.tsa --time-offset -2147483647
    digis_are 0,2147483647,$M,1,5
    production in.tsa --time-offset -2147483648
    counted digis=0 time_overflow=3
    production in.tsa --time-offset 2147483647
    digis_are 0,1153,$M,3,5
    counted time_negative=2
}

@test "production: the ADC is mapped last, so cut, duplicates and walk see the raw one" {
    # FEB 0: 2 + 1.5 * 2 + (adc - 1) * 0.5. FEB 1: -0.5 + (adc - 1), truncated towards zero.
    sts_par | sed 's/AdcGain: Double_t 1/AdcGain: Double_t 0.5/; s/Base: Double_t 1 1/Base: Double_t 2 -0.5/
        s/ThrGain: Double_t 0/ThrGain: Double_t 1.5/; s/ThrOffs: Int_t 0/ThrOffs: Int_t 2/' >sts.par
    walk_row 10000012 0 0 0 100 200 0 900 >walk.par
    archive in.tsa 'timeslice; link 0x2001; microslice' \
        'hit 38 1 2 0; hit 38 1 3 8; hit 38 1 4 8; hit 38 2 31 16; hit 19 0 1 0; hit 13 0 9 8'
    unpack_all in.tsa --verbatim --rules production --readout sts.par --walk walk.par --adc-cut 0:2 --duplicates adc
    digis_are 0,0,0x10000012,2047,0 0,25,0x10000022,1279,9 0,50,0x10000012,2,20 \
        0,125,0x10000012,1,6 0,225,0x10000012,1,6
    counted adc_cut=1 duplicates=0
}

@test "production: a file whose ADC mapping leaves 0 to 31 is refused" {
    sts_par | sed 's/Base: Double_t 1 1/Base: Double_t 1 2/' >high.par
    sts_par | sed 's/Base: Double_t 1 1/Base: Double_t 1 -1/' >low.par
    sts_par | sed 's/Base: Double_t 1 1 1 1 1/Base: Double_t 1.99 1 1 1 500/' >harmless.par
    fails 65 'high.par:23: ' check --verbatim --rules production --readout high.par
    contains "$output" 'FEB 1 turn ADC 31 into 32'
    fails 65 'FEB 1 turn ADC 1 into -1' check --verbatim --rules production --readout low.par
    quiet check --verbatim --rules production --readout harmless.par
    fails 0 'ADC calibration of FEB 1 is ignored' check --readout high.par
}

@test "production: duplicates by time, by time and ADC, and not at all" {
    archive in.tsa "$FIRST; hit 13 1 5 0; hit 13 1 5 8; hit 13 1 6 8; hit 13 1 6 8; hit 13 1 5 8"
    production in.tsa --duplicates time
    digis_are 0,25,$M,1,5
    counted duplicates=4
    production in.tsa --duplicates adc
    digis_are 0,0,$M,1,5 0,25,$M,1,5 0,25,$M,1,6 0,25,$M,1,5
    production in.tsa --duplicates off
    digis_are 0,0,$M,1,5 0,25,$M,1,5 0,25,$M,1,6 0,25,$M,1,6 0,25,$M,1,5
    production in.tsa
    counted digis=5 duplicates=0
}

@test "production: the duplicate state crosses files, and knows hits that were dropped for their time" {
    archive a.tsa "$FIRST; hit 13 1 5 8; hit 13 2 5 8; microslice -1; hit 13 2 5 8" \
        'link 0x1002; microslice; hit 38 1 5 8'
    archive b.tsa "$FIRST; hit 13 1 6 8; hit 13 2 6 8; link 0x1002; microslice; hit 38 1 6 8"
    production a.tsa b.tsa --duplicates time
    digis_are 0,25,$M,1,5 0,25,$M,2,5 0,25,$M,2,6
    pulser_digis_are 0,25,0x10107c02,1,5
    counted duplicates=2 time_negative=1
}

@test "production: the overlap gives no digis, no counts and no duplicate state" {
    archive in.tsa 'timeslice 1; link 0x1003; microslice; hit 13 1 5 8; epoch 9; hit 13 2 5 0' \
        'microslice 1; hit 13 1 5 8; hit 50 1 5 8; headless' \
        'timeslice 1; link 0x1003; microslice; epoch 1; hit 13 1 5 8'
    production in.tsa --duplicates time
    digis_are 0,25,$M,1,5 0,28800,$M,2,5 1,3225,$M,1,5
    counted microslices=2 elink_range=0 bad_size=0
}

@test "production: irregular input is treated as under the plain rules" {
    archive in.tsa "$FIRST; hit 13 1 5 8; byte 0" 'headless; hit 13 2 5 8; hit 13 3 5 8' \
        'microslice; hit 42 4 5 8; hit 63 4 5 8; hit 10 4 5 8; hit 38 4 5 8; epoch 7; hit 13 5 5 8' \
        'microslice 2; hit 13 6 5 8' 'link 0x1004 0x21; microslice; hit 13 7 5 8'
    production in.tsa
    digis_are 0,6425,$M,6,5 0,22425,$M,5,5
    counted bad_size=1 bad_start=1 elink_range=2 unconnected=2 skipped_components=1 time_overflow=0
}

@test "production: without a number of core microslices, those that start in the timeslice are core" {
    archive in.tsa 'timeslice 0 4; link 0x1003; microslice -1; epoch 0; hit 13 1 5 0' \
        'microslice 0; hit 13 2 5 0; microslice 3; epoch 5; hit 13 3 5 0; microslice 4; hit 13 4 5 0'
    production in.tsa
    digis_are 0,0,$M,2,5 0,16000,$M,3,5
    counted microslices=2
}

@test "production: all microslices are core in a short component and in a microslice archive" {
    local name
    for name in in.tsa in.msa; do
        archive $name 'timeslice 3; link 0x1003; microslice; hit 13 1 5 0; microslice 1; hit 13 2 5 0'
        production $name
        digis_are 0,0,$M,1,5 0,3200,$M,2,5
    done
}

@test "production: a mask counts channels on the FEB, and must stay within the readout" {
    archive in.tsa "$FIRST; hit 3 7 5 0; hit 3 8 5 0; hit 18 7 5 0; hit 13 7 5 0"
    printf '4 7 3\n135 24 1023 4 7' >mask.par
    production in.tsa --mask mask.par
    digis_are 0,0,$M,2039,5 0,0,$M,7,5
    counted masked=2
    printf '1 1\n25 0\n' >feb.par
    printf '1 1\n24 1024\n' >channel.par
    fails 65 "feb.par:2: expected a FEB from 0 to 24, not '25'" "${CHECK[@]}" --mask feb.par
    fails 65 "channel.par:2: expected a channel from 0 to 1023" "${CHECK[@]}" --mask channel.par
}

@test "production: a comment in a table and a missing table are errors" {
    printf '\n# nothing yet\n' >table.par
    local option
    for option in --mask --walk --asic-offsets; do
        fails 65 'table.par:2: ' "${CHECK[@]}" $option table.par
        contains "$output" 'no comments'
        fails 66 'absent.par: ' "${CHECK[@]}" $option absent.par
    done
}

@test "production: a repeated walk row replaces the earlier one, and missing rows are zero" {
    archive in.tsa "$FIRST; hit 13 0 2 80; hit 18 0 2 80; hit 3 0 2 80; hit 19 0 2 80"
    { walk_row $M 0 1 50 && walk_row 10008002 15 1 7.9 && walk_row $M 0 1 -20.5; } >walk.par
    repeated 200 '3.5 ' >offsets.par
    production in.tsa --walk walk.par --asic-offsets offsets.par
    digis_are 0,229,$M,0,2 0,246,0x10018002,0,2 0,250,$M,128,2 0,257,$M,2047,2
    warned 'walk.par:3: row 0 of module 0x10008002 replaces'
}

@test "production: ASIC offsets that are absent are 0" {
    archive in.tsa "$FIRST; hit 13 0 2 80; hit 18 0 2 80; hit 19 0 2 80"
    seq 25 >offsets.par
    production in.tsa --asic-offsets offsets.par
    digis_are 0,225,$M,0,2 0,241,0x10018002,0,2 0,250,$M,128,2
}

@test "production: any walk table spares the two pulser modules their ASIC offsets" {
    archive in.tsa 'timeslice; link 0x1002; microslice; hit 38 1 2 80; link 0x1006; microslice; hit 35 1 2 80'
    repeated 200 '10 ' >offsets.par
    walk_row $M 0 >walk.par
    production in.tsa --asic-offsets offsets.par
    pulser_digis_are 0,240,0x10107c02,1,2 0,240,0x101ffc02,1,2
    production in.tsa --asic-offsets offsets.par --walk walk.par
    pulser_digis_are 0,250,0x10107c02,1,2 0,250,0x101ffc02,1,2
    counted digis=0
}

@test "production: a walk table applies to every module with its address" {
    sts_par | sed 's/0x10000022/0x10000012/' >sts.par
    walk_row 0x10000012 0 40 >walk.par
    archive in.tsa 'timeslice; link 0x2001; microslice; hit 38 1 1 0; hit 25 2 1 0'
    unpack_all in.tsa --verbatim --rules production --readout sts.par --walk walk.par
    digis_are 0,40,0x10000012,1,1 0,40,0x10000012,2,1
}

@test "production: every link takes five FEB numbers, in the order of the readout" {
    readout_yaml >readout.yaml
    archive in.tsa 'timeslice; link 0x2003; microslice; hit 7 1 1 0; hit 7 2 2 0'
    unpack_all in.tsa --verbatim --rules production --readout readout.yaml --adc-cut 6:9,10:1
    pulser_digis_are 0,0,0x10000032,2,2
}

@test "production: e-links that lead to one ASIC share its duplicate state" {
    readout_yaml >readout.yaml
    archive in.tsa 'timeslice; link 0x2002; microslice; hit 1 0 1 8; hit 9 0 2 8; hit 2 0 3 8'
    unpack_all in.tsa --verbatim --rules production --readout readout.yaml --duplicates time
    digis_are 0,25,0x10000032,1919,1 0,25,0x10000032,1791,3
}
