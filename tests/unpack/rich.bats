#!/usr/bin/env bats
# RICH: its packets, blocks and edges, and its parameter files.

load detector_helpers

YAML=$DATA/params/rich.yaml
PAR=$DATA/params/rich.par
LINK='link 0x3001 0x03 0x30'
HEADER=0x20000000
EPOCH=0x60000000
TRAILER=0

rich() {
    unpack_all a.tsa --detectors rich --rich-readout "$YAML" "$@"
}

# fall CHANNEL COARSE [FINE], and rise likewise.
fall() {
    echo $((4 << 29 | $1 << 22 | ${3:-0} << 12 | $2))
}

rise() {
    echo $(($(fall "$@") | 1 << 11))
}

# pulse CHANNEL COARSE: one of 20 ns.
pulse() {
    echo "$(rise "$1" "$2") $(fall "$1" $(($2 + 4)))"
}

# block ID 'WORD...'
block() {
    echo $(($(wc -w <<<"$2") << 16 | $1)) "$2"
}

# board ID 'WORD...': a block with its header, epoch and trailer.
board() {
    block "$1" "$HEADER $EPOCH $2 $TRAILER"
}

# packet CLOCK 'BLOCK...' ['TAIL...']: its 14 times are $TIMES, or 0. The trigger system's block is added.
packet() {
    local blocks
    blocks="$2 $(block 0xc000 '0x10000 1 2')"
    echo "0 $1 $(repeated 10 '0 ') ${TIMES:-$(repeated 28 '0 ')} 0 $(($(wc -w <<<"$blocks") << 16))" \
        "$blocks 0x15555 ${3:-} 0x600dda7a"
}

# content 'WORD...': big-endian, with the closing index.
content() {
    local word
    for word in $1 0 0; do
        printf 'bytes 4 %u;' $(((word & 255) << 24 | (word >> 8 & 255) << 16 | (word >> 16 & 255) << 8 | word >> 24))
    done
}

@test "a RICH digi has the time of its rising edge, and its width less the channel's shift" {
    archive a.tsa "timeslice 100 1000; $LINK; headless 1; $(content "$(packet 7 "$(board 0x9991 "$(rise 0 0) $(pulse 32 9)")
        $(board 0x7000 "$(rise 1 2047 100) $((EPOCH + 1)) $(fall 1 2)")") 0xffffffff
        $(packet 8 "$(board 0x7000 "$(rise 2 4) $(rise 3 1) $(fall 2 6) $(fall 3 7)")")")"
    rich
    gives rich 3130,0x70000003,29.25 3145,0x99910020,2 3145,0x70000002,9.5 13334.5,0x70000001,15.25
    prints timeslice,time,address,tot head -n 1 dump.csv
    counted rich_channel_range=1 rich_unknown_boards=2 rich_skipped_blocks=2 rich_bad_hub_size=0
    run ! grep dropped warnings
}

@test "each RICH block has its own reference, and the last bits are those of CbmRoot" {
    local times
    times="0 0 0 30 0x7d0 0 $(repeated 22 '0 ')"
    archive a.tsa "timeslice 100 1000; $LINK; headless 400; $(content "$(TIMES=$times packet 1 \
        "$(block 0x7000 "$HEADER 0x600007d0 0x81fc38e7 0x81f840ec $TRAILER") $(board 0x7000 "$(pulse 4 30)")")")"
    rich
    gives rich 1279900,0x70000004,19 1280900.1849999987,0x70000007,23.565000001341105
}

@test "RICH edges without a partner, or with a width or time out of range, give no digi" {
    archive a.tsa "timeslice; $LINK; headless; $(content "$(packet 1 "$(board 0x7000 "$(fall 1 1)
        $(rise 1 0) $(pulse 1 10) $(fall 1 15) $(rise 2 0) $(fall 2 20) $(rise 3 0) $(fall 3 20 0) $(pulse 33 0)
        $(rise 4 0 1) $(fall 4 20) $(rise 5 5) $(fall 5 0) $(rise 6 0 2) $(fall 6 0 1) $(rise 7 0 200) $(fall 7 3)")")")" \
        "headless 1875001; $(content "$(packet 1 "$(board 0x7000 "$(pulse 1 0)")")")"
    rich
    gives rich -100,0x70000002,99.5 -100,0x70000003,99.25 -50,0x70000001,19.75
    counted rich_channel_range=2 rich_tot_range=2 rich_time_negative=1 rich_time_overflow=1
}

@test "a damaged RICH block keeps its earlier digis, and the next block is read" {
    archive a.tsa "timeslice; $LINK; headless; $(content "$(packet 1 "$(block 0x7000 "$EPOCH $EPOCH $(pulse 1 0) 0")
        $(board 0x7000 "$(pulse 4 1) $HEADER $(pulse 4 2)") $(board 0x7000 "$(pulse 4 3) $TRAILER $(pulse 4 4)")
        $(block 0x7000 "$HEADER $EPOCH 0x40000000 0xc0000000 $(pulse 4 5)") $(block 0x7000 "$HEADER $EPOCH")
        $(board 0x1234 "$(pulse 4 6)") $(repeated 7 "$(board 0x7000 '') ") $(board 0x7000 "$(pulse 4 7)")" \
        '1 2 3 4 5 6 7')")"
    rich
    gives rich -95,0x70000004,19 -85,0x70000004,19 -75,0x70000004,19
    counted rich_bad_start=1 rich_misplaced=3 rich_debug_words=1 rich_error_words=1 rich_bad_end=1 \
        rich_bad_board_id=1 rich_unknown_boards=2 rich_skipped_blocks=6 rich_no_reference=2 \
        rich_excess_words=2 rich_cut=0
}

@test "a RICH board that the table lacks draws a warning" {
    archive a.tsa "timeslice; $LINK; headless; $(content "$(packet 1 "$(board 0x7901 "$(pulse 4 20)")")")"
    rich
    counted rich_digis=0 rich_unknown_boards=2 rich_unlisted_blocks=1
    warned 'boards that --rich-readout lacks'
}

@test "a cut RICH microslice keeps its digis, and one of an unknown format is lost" {
    local words
    read -ra words <<<"$(packet 1 "$(board 0x7000 "$(pulse 4 20) $(pulse 4 40) $(pulse 4 60)")")"
    archive a.tsa "timeslice; $LINK; headless; $(content "${words[*]:0:48}") headless; bytes 8 1" \
        'link 0x3001 0x02 0x30; headless; bytes 52 0'
    rich --max-loss 20
    gives rich 0,0x70000004,19
    counted rich_cut=1 rich_microslices=2 rich_skipped_microslices=1 lost_percent=20.0
    warned rich_cut
}

@test "the overlap of RICH is unpacked only with --verbatim" {
    local hit
    hit=$(content "$(packet 1 "$(board 0x7000 "$(pulse 4 20)")")")
    archive a.tsa "timeslice 1; $LINK; headless; $hit headless 1; $hit"
    rich
    gives rich 0,0x70000004,19
    rich --verbatim
    gives rich 0,0x70000004,19 3200,0x70000004,19
}

@test "with a .par file the time offset of RICH follows the run" {
    archive a.tsa "timeslice; $LINK; headless; $(content "$(packet 1 "$(board 0x9991 "$(pulse 32 20)")")")"
    for pair in 2159:1300 2160:50 2349:50 2350:0; do
        unpack_all a.tsa --detectors rich --rich-readout "$PAR" --run "${pair%:*}"
        gives rich "${pair#*:},0x99910020,2"
    done
    unpack_all a.tsa --detectors rich --rich-readout "$PAR"
    gives rich 0,0x99910020,2
}

@test "without a table for RICH the message names CbmRoot's file" {
    mkdir folder
    fails 66 '--rich-readout mRichPar_70.par' check --detectors rich --parameters folder --run 2391
    fails 64 '--rich-readout mRichPar_70.par' check --detectors rich
    cp "$YAML" folder/RichReadout.yaml
    quiet check --detectors rich --parameters folder
}

@test "a bad RichReadout.yaml is refused with its line and the cause" {
    refuses_edit rich "$YAML" 's/: 100/: 0.5/' 'bad.yaml:2: '
    refuses_edit rich "$YAML" 's/0x3001/0x13001/' 'bad.yaml:4: '
    refuses_edit rich "$YAML" 's/ 10.25,//' 'bad.yaml:6: a board has 32 entries, but needs 33'
    refuses_edit rich "$YAML" 's/17.75/inf/' 'bad.yaml:7: '
    refuses_edit rich "$YAML" 's/0x7000:/0x9991:/' "bad.yaml:8: boards has the key '0x9991' twice"
    refuses_edit rich "$YAML" '9a\  - {equipmentId: 12289, boards: {}}' 'bad.yaml:10: link 0x3001 is given twice'
    { sed '8,$d; s/0x9991:/& \&shifts/' "$YAML" && seq 2048 | sed 's/.*/      &: *shifts/'; } >many.yaml
    refuses_edit rich many.yaml '' 'more than 2048 boards'
}

@test "a bad .par file of RICH is refused with its line and the cause" {
    refuses_edit rich "$PAR" 's/RichPar/StsPar/' 'not CbmMcbm2018RichPar'
    refuses_edit rich "$PAR" 's/0x9991/0x7000/' 'bad.par:5: board 0x7000 is given twice'
    refuses_edit rich "$PAR" 's/0x9991/0x10000/' 'bad.par:5: '
    refuses_edit rich "$PAR" '3s/ \\//; 4,5d' 'bad.par:3: '
    refuses_edit rich "$PAR" 's/ 0.25//' 'bad.par:6: ToTshifts has 65'
    refuses_edit rich "$PAR" 's/17.75/nan/' 'bad.par:10: '
}

@test "RICH digis have CbmRoot's bytes in an .rra file, and survive it" {
    archive one.tsa "timeslice; $LINK; headless; $(content "$(packet 1 "$(board 0x9991 "$(pulse 32 0)")")")"
    cbmunpack unpack one.tsa --detectors rich --rich-readout "$YAML" -o one.rra --no-sync
    contains "$(od -An -v -tx1 one.rra | tr -d ' \n')" 2000919900000000000059c00000000000000040
    survives_rra rich
}
