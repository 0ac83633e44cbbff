#!/usr/bin/env bats
# TRD2D: its two formats and its parameter files.

load detector_helpers

YAML=$DATA/params/trd2d.yaml
OLD='link 0xa000 0x02 0x48'
OLD_EPOCH='bytes 4 0x10;'
NEW='link 0xa000 0x03 0x48'
EPOCH='bytes 4 0x80000000;'

# calibration 'BLINE GAINFEE DELAY WINDOW DNOISE SNOISE'...: for the first channels of both modules.
calibration() {
    local line values
    printf '%s\n' 'sCalib: 900' calibMap: '  5: &module'
    for line; do
        read -ra values <<<"$line"
        printf '  - {mask: true, toff: 9, bline: %s, gainfee: %s, noise: {delay: %s, window: %s, dnoise: %s, snoise: %s}}\n' \
            "${values[@]}"
    done
    echo '  - &plain {mask: false, toff: 0, bline: 0, gainfee: 1, noise: {delay: 0, window: 0, dnoise: 0, snoise: 0}}'
    seq $(($# + 2)) 2880 | sed 's/.*/  - *plain/'
    echo '  0x135: *module'
}

trd2d() {
    [[ -e calibration.yaml ]] || calibration >calibration.yaml
    unpack_all a.tsa --detectors trd2d --trd2d-readout "$YAML" --trd2d-calibration calibration.yaml "$@"
}

# hits CHANNEL:LABEL:VALUE[:FASP]...
hits() {
    local hit channel label value fasp
    for hit; do
        IFS=: read -r channel label value fasp <<<"$hit"
        printf 'bytes 4 %u;' $((fasp << 25 | channel << 21 | label << 14 | (4 * value + 2) ^ 8192))
    done
}

# The same in the old format. A value from 4096 on is self-triggered.
old_hits() {
    local hit channel label value fasp
    for hit; do
        IFS=: read -r channel label value fasp <<<"$hit"
        printf 'bytes 4 %u;' $((fasp << 26 | value << 13 | label << 5 | channel))
    done
}

@test "the two sides of a TRD2D pad join within four clocks, and equal times go by pad" {
    archive a.tsa "timeslice 100 1000; $NEW; headless 1; $(hits 3:20:11 2:24:12 0:24:13 1:21:14 4:30:15 5:35:16)" \
        "$(hits 4:36:17 5:37:18 6:127:0) $EPOCH $(hits 7:0:19 6:2:4095) $EPOCH"
    trd2d
    gives trd2d 3400,0x00000005,0,13,14,-3 3400,0x00000005,1,12,11,-4 3475,0x00000005,2,15,0,0 \
        3550,0x00000005,2,17,16,-1 3562,0x00000005,2,0,18,0 4725,0x00000005,3,4095,19,-3
    prints timeslice,time,address,pad,tilt,rect,dt head -n 1 dump.csv
    run ! grep dropped warnings
}

@test "the TRD2D calibration scales charges, wraps negative ones, and cuts two kinds of noise" {
    calibration '10.5 1.5 0 0 0 100' '0 1 500 25 300 0' '0 -1 0 0 0 0' '0 1e30 0 0 0 0' >calibration.yaml
    archive a.tsa "timeslice 100 1000; $NEW; headless 1; $(hits 0:0:100 0:8:1000 1:47:299 1:49:299 1:50:299)" \
        "$(hits 1:90:300 2:100:1801 3:120:901) $EPOCH"
    trd2d
    gives trd2d 3200,0x00000005,0,1039,0,0 3725,0x00000005,0,0,299,0 4225,0x00000005,0,0,300,0 \
        4350,0x00000005,1,4095,0,0 4600,0x00000005,1,0,0,0
    counted trd2d_noise=3
}

@test "a TRD2D module without a calibration keeps its charges, with a warning" {
    calibration '50 2 0 0 0 0' | sed '/0x135/d; s/^  5:/  6:/' >calibration.yaml
    archive a.tsa "timeslice; $NEW; headless; $(hits 0:8:1000) $EPOCH"
    trd2d
    gives trd2d 0,0x00000005,0,1000,0,0
    warned 'calibMap lacks module 0x5'
}

@test "in the old format a charge comes with the next hit, and a channel's last hit is lost" {
    archive a.tsa "timeslice 100 1000; $OLD; headless 1; $(old_hits 0:0:1 1:2:2 2:0:0 0:40:4796 1:60:0)" \
        "$(old_hits 1:80:900) bytes 4 0x1000; bytes 4 0x11; $OLD_EPOCH"
    trd2d
    gives trd2d 3100,0x00000005,0,700,900,2 3100,0x00000005,1,0,0,0 3850,0x00000005,0,0,0,0
    counted trd2d_incomplete=2 trd2d_self_triggered=1 trd2d_bad_words=1
}

@test "the two TRD2D formats differ in their offsets, and in the FASPs of a fibre" {
    archive a.tsa "timeslice; $OLD; headless; $(old_hits 14:0:0 0:7:0) $OLD_EPOCH" \
        "link 0xa001 0x02 0x48; headless; $(old_hits 0:10:0 0:10:0:36) $OLD_EPOCH" \
        "link 0xa001 0x03 0x48; headless; $(hits 14:20:1:36 0:7:2:36 0:7:3) $EPOCH"
    trd2d
    gives trd2d 0,0x00000135,0,2,0,0 25,0x00000135,0,0,0,0 87,0x00000005,0,0,0,0 \
        147,0x00000135,7,1,0,0 3075,0x00000005,7,0,0,0
    counted trd2d_unconnected=2
    sed 's/timeOffset: 100/timeOffset: -510/' "$YAML" >negative.yaml
    YAML=negative.yaml trd2d
    gives trd2d 87,0x00000005,0,0,0,0 125,0x00000135,0,0,0,0 597,0x00000135,0,2,0,0 \
        757,0x00000135,7,1,0,0 3175,0x00000005,7,0,0,0
}

@test "the hits of the last FASP after the last TRD2D epoch are lost" {
    archive a.tsa "timeslice; $NEW; headless; $(hits 0:8:1 0:9:2:1 2:8:3) bytes 4 0x80200000; $(hits 4:8:4)"
    trd2d
    gives trd2d 0,0x00000005,0,1,0,0
    counted trd2d_unflushed=2 trd2d_unconnected=1 trd2d_bad_words=1
    warned trd2d_unflushed
}

@test "TRD2D keeps its overlap only with --verbatim, and loses what is too late" {
    local hit
    hit="$(hits 0:8:1) $EPOCH"
    archive a.tsa "timeslice 3; $NEW; headless; $hit headless 671088; $EPOCH $EPOCH $hit" \
        "headless 671089; $hit headless 1; $hit"
    trd2d --max-loss 25
    gives trd2d 0,0x00000005,0,1,0,0
    counted trd2d_time_overflow=1 trd2d_bad_time=1 lost_percent=25.0
    trd2d --verbatim
    gives trd2d 0,0x00000005,0,1,0,0 3200,0x00000005,0,1,0,0
}

@test "the run chooses the files of TRD2D in the parameter folder" {
    mkdir -p folder/mcbm2025_02
    local options=(check --detectors trd2d --parameters folder)
    fails 66 folder/TrdReadout2DSetup_mcbm2022.yaml "${options[@]}" --run 3399
    fails 66 folder/mcbm2025_02/Trd2dReadoutSetup.yaml "${options[@]}" --run 3400
    fails 66 folder/Trd2dUnCalibFee.yaml "${options[@]}" --run 3399 --trd2d-readout "$YAML"
    fails 66 folder/mcbm2025_02/Trd2dCalibFee.yaml "${options[@]}" --run 3400 --trd2d-readout "$YAML"
    fails 64 '--trd2d-calibration or --parameters' check --detectors trd2d --trd2d-readout "$YAML"
}

@test "a bad TRD2D readout is refused with its line and the cause" {
    refuses_edit trd2d "$YAML" 's/, fiberId: 1//' 'bad.yaml:5: a link of a TRD2D'"'"'s readoutMap needs the key fiberId'
    refuses_edit trd2d "$YAML" 's/fiberId: 1/fiberId: 256/' 'bad.yaml:5: '
    refuses_edit trd2d "$YAML" '/address: 3,/d' 'a FASP has 15 entries, but needs 16'
    refuses_edit trd2d "$YAML" 's/address: -2,/address: -2880,/' 'bad.yaml:11: '
    refuses_edit trd2d "$YAML" 's/toff: 3/toff: 128/' 'bad.yaml:24: '
    refuses_edit trd2d "$YAML" 's/36:/256:/' 'bad.yaml:26: '
    refuses_edit trd2d "$YAML" 26p "bad.yaml:27: a link of a TRD2D's channelMap has the key '36' twice"
    { printf '%s\n' 'timeOffset: 0' readoutMap: && seq 257 | sed 's/.*/  &: {moduleId: &, fiberId: 0}/'; } >many.yaml
    refuses_edit trd2d many.yaml '' 'bad.yaml:259: readoutMap has more than 256 modules'
}

@test "a bad TRD2D calibration is refused with its line and the cause" {
    refuses() {
        calibration '0 1 0 0 0 7' | sed "$1" >bad.yaml
        fails 65 "$2" check --detectors trd2d --trd2d-readout "$YAML" --trd2d-calibration bad.yaml
    }
    refuses 1d 'needs the key sCalib'
    refuses 6d 'a module of calibMap has 2879 entries, but needs 2880'
    refuses '4s/gainfee: 1/gainfee: nan/' 'bad.yaml:4: '
    refuses '4s/snoise: 7/snoise: -7/' 'bad.yaml:4: '
    refuses '4s/, snoise: 7//' 'bad.yaml:4: noise needs the key snoise'
    refuses 's/0x135/0x5/' "calibMap has the key '0x5' twice"
    refuses '1s/^/---\n/; /0x135/d' 'cut off: calibMap lacks a module'
}

@test "TRD2D digis have CbmRoot's bytes in an .rra file, and survive it" {
    archive one.tsa "timeslice; link 0xa001 0x03 0x48; headless; $(hits 3:8:900:36 2:10:700:36) $EPOCH"
    calibration >calibration.yaml
    cbmunpack unpack one.tsa --detectors trd2d --trd2d-readout "$YAML" --trd2d-calibration calibration.yaml \
        -o one.rra --no-sync
    contains "$(od -An -v -tx1 one.rra | tr -d ' \n')" 0110188084c32bfe1900000000000000
    survives_rra trd2d
}
