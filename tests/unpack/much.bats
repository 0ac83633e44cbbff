#!/usr/bin/env bats
# MUCH: its rules, its default mode and its parameter files.

load detector_helpers

YAML=$DATA/params/much.yaml
PAR=$DATA/params/much.par
LINK='link 0x2001 0x20 0x50'

much() {
    unpack_all a.tsa --detectors much --much-readout "$YAML" "$@"
}

# address X SECTOR STATION
address() {
    printf '0x%08x' $((($1 & 511) << 23 | ($2 & 255) << 15 | $3 << 4 | 4))
}

@test "a MUCH hit gets its address, and its time less the offset; equal times keep their order" {
    archive a.tsa "timeslice; $LINK; microslice" \
        'hit 0 1 31 937; hit 40 0 1 0; epoch 1; hit 3 127 3 4; hit 3 5 0 4; bytes 4 0xe0000000' \
        'link 0x1002 0x20 0x50; microslice 1; hit 41 9 2 4'
    much
    gives much 1000,0x00818004,1 3928,0x01018004,31 4213,0x40018004,3 4213,0x05018004,2
    counted much_digis=4 much_microslices=2 much_other_words=2 lost_percent=0.0
    run -1 grep dropped warnings
    prints timeslice,time,address,adc head -n 1 dump.csv
}

@test "MUCH hits without an address or before their timeslice are kept only with --verbatim" {
    archive a.tsa "timeslice 100 10; $LINK; microslice; hit 41 0 1 8; hit 0 7 2 0; hit 42 0 3 0" \
        'hit 0 0 4 16; microslice; epoch 0; headless; bytes 4 0xa0000000; epoch -1; hit 0 0 5 1023'
    much
    gives much 1050,0x00818004,4
    counted much_digis=1 much_no_address=1 much_time_wrapped=1 much_masked=1 much_elink_range=1
    warned 'dropped 1 MUCH hits before their timeslice'
    much --verbatim
    warned 'kept 1 MUCH hits before their timeslice' 'dropped 1 MUCH hits on an e-link'
    gives much 1025,0x00000000,1 1050,0x00818004,4 2305843009213694949,0x00818004,5
    counted much_digis=3 much_no_address=1 much_time_wrapped=1 much_masked=1 much_elink_range=1
}

@test "a falling MUCH epoch starts the next cycle, and no late time is refused" {
    archive a.tsa "timeslice; $LINK; microslice; epoch 2000000; hit 0 0 1 0; epoch 1; hit 0 0 2 0"
    much
    gives much 6400001000,0x00818004,1 $(((2 ** 29 + 1) * 3200 + 1000)),0x00818004,2
}

@test "the overlap of MUCH is unpacked only with --verbatim" {
    archive a.tsa "timeslice 1; $LINK; microslice; hit 0 0 1 0; microslice 1; hit 0 0 2 0"
    much
    gives much 1000,0x00818004,1
    much --verbatim
    gives much 1000,0x00818004,1 4200,0x00818004,2
}

@test "damaged MUCH microslices and unknown links count as lost, and an STS link does not" {
    archive a.tsa "timeslice; $LINK; microslice; hit 0 0 1 0; hit 0 0 1 0; hit 0 0 1 0" \
        'microslice; byte 0; byte 0; headless; hit 0 0 1 0; hit 0 0 1 0' \
        'link 0x2009 0x20 0x50; microslice; link 0x1002 0x21 0x50; headless; bytes 4 0' \
        'link 0x2001; microslice; hit 0 0 1 0'
    fails 65 '60 % of the data' cbmunpack unpack a.tsa --detectors much --much-readout "$YAML"
    much --max-loss 60
    counted much_digis=3 much_bad_size=1 much_bad_start=1 much_damaged_bytes=18 \
        much_skipped_components=1 much_skipped_microslices=1 much_skipped_bytes=12 lost_percent=60.0
}

@test "--much-mask replaces the mask of the readout" {
    archive a.tsa "timeslice; $LINK; microslice; hit 0 7 1 0; hit 0 0 2 0; hit 41 0 3 0"
    printf '%s\t\r\n' '8486916 12345' 0 >mask.txt
    much --much-mask mask.txt --verbatim
    gives much 1000,0x04018004,1
    counted much_masked=2 much_no_address=0
    for word in 0x4 -1 4294967296 '# noisy'; do
        printf '%s\n' 4 "$word" >mask.txt
        fails 65 mask.txt:2: check --detectors much --much-readout "$YAML" --much-mask mask.txt
    done
}

@test "a .par file gives each chamber its pads, and turns some FEBs of the GEMs round" {
    archive a.tsa "timeslice; $LINK; microslice; hit 0 126 1 0; hit 4 125 2 0; hit 0 0 3 0" \
        'hit 5 0 4 0; hit 41 0 5 0; link 0x1006 0x20 0x50; microslice; hit 38 0 6 0' \
        'link 0x1001 0x20 0x50; microslice; hit 13 127 7 0; hit 14 127 8 0'
    unpack_all a.tsa --detectors much --much-readout "$PAR"
    gives much "980,$(address 1 11 0),1" "980,$(address -1 -1 0),2" "980,$(address -2 -2 0),3" \
        "980,$(address -2 -2 0),4" "980,$(address 7 17 2),6" "980,$(address 5 15 1),7"
    counted much_no_address=2
}

@test "with a .par file the time offset follows the run, which may stand in the input's name" {
    archive a.tsa "timeslice; $LINK; microslice; hit 0 126 1 0"
    for pair in 2159:2221 2160:1020 2349:1020 2350:980; do
        unpack_all a.tsa --detectors much --much-readout "$PAR" --run "${pair%:*}"
        gives much "${pair#*:},$(address 1 11 0),1"
    done
    cp a.tsa 2200_node8_0_0000.tsa
    unpack_all 2200_node8_0_0000.tsa --detectors much --much-readout "$PAR"
    gives much "1020,$(address 1 11 0),1"
}

@test "without a MUCH cabling the message names the file of the run" {
    mkdir folder
    for pair in 2059: 2060:Upto26032022 2163:Upto03042022 2315:Upto10042022 2316:Upto23052022 \
        2397:Upto26052022 2398:; do
        fails 66 "--much-readout mMuchPar${pair#*:}.par --much-mask mMuChNoisyChannelMarch2022.txt" \
            check --detectors much --parameters folder --run "${pair%:*}"
    done
    fails 64 'mMuchPar*.par' check --detectors much
    cp "$YAML" folder/MuchReadout.yaml
    quiet check --detectors much --parameters folder
}

@test "a bad MuchReadout.yaml is refused with its line and the cause" {
    refuses_edit much "$YAML" 's/-1000/5/' 'bad.yaml:2: '
    refuses_edit much "$YAML" 's/0, 1\]/1]/' 'bad.yaml:3: elink2Feb has 41 entries, but needs 42'
    refuses_edit much "$YAML" 's/0, 1\]/0, 9]/' 'bad.yaml:4: '
    refuses_edit much "$YAML" 's/0, 1\]/0, 2]/' 'febs has 2 entries, but needs at least 3'
    refuses_edit much "$YAML" 's/0x818004, //' 'bad.yaml:8: a FEB has 127 entries, but needs 128'
    refuses_edit much "$YAML" 's/0x818004/-1/' 'bad.yaml:8: '
    refuses_edit much "$YAML" 's/0x1002/0x2001/' 'link 0x2001 is given twice'
    refuses_edit much "$YAML" '/^masked/d' 'needs the key masked'
}

@test "a bad .par file of MUCH is refused with its line and the cause" {
    refuses_edit much "$PAR" 's/CbmMuchUnpackPar/CbmMcbm2018MuchPar/' 'not CbmMuchUnpackPar'
    refuses_edit much "$PAR" 's/Int_t 5/Int_t 8/' 'bad.par:3: '
    refuses_edit much "$PAR" 's/Int_t 5/Int_t 4/' 'bad.par:4: DbpIdArray'
    refuses_edit much "$PAR" 's/Int_t 5/Int_t 4/; s/ 0x1001//' 'needs 36 FEBs'
    refuses_edit much "$PAR" 's/0x1001/0x2001/' 'bad.par:5: link 0x2001 is given twice'
    refuses_edit much "$PAR" 's/0x1001/0x10000/' 'bad.par:5: '
    refuses_edit much "$PAR" 's/Int_t 27/Int_t 26/' 'bad.par:9: nFebsIdsArrayA'
    refuses_edit much "$PAR" 's/-7/-129/' 'bad.par:10: '
    refuses_edit much "$PAR" 's/^ 16 17/ 16 128/' 'bad.par:33: '
}

@test "a cabling with more addresses than a digi can tell apart is refused" {
    {
        sed '/^links/,$d' "$YAML"
        printf '%s\n' 'masked: []' links:
        seq 65536 | xargs -n 128 | tr ' ' , | awk '{ printf "- {equipmentId: %d, febs: [[], [%s]]}\n", NR, $0 }'
    } >large.yaml
    fails 65 'large.yaml: more than 65533 different addresses' \
        check --detectors much --much-readout large.yaml
}

@test "MUCH digis survive an .rra file" {
    survives_rra much
}
