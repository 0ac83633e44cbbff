#!/usr/bin/env bats
# Parameter files and their options: the forms that are read, and the messages about the others.

load parameters_helpers

backends reference
PRODUCTION=(--verbatim --rules production --readout sts.par)
CBMRECO=(--verbatim --rules cbmreco --readout readout.yaml)

write_files() {
    sts_par >sts.par
    readout_yaml >readout.yaml
    readout_2023_yaml >2023.yaml
    printf '0 1\n2 1023\n' >mask.par
    { walk_row 0x10000012 0 0.5 -7.25 && walk_row 0x10000012 15 3 4; } >walk.par
    seq 80 >offsets.par
    printf -- '---\n0:\n  - 1\n2: [1023]\n...\n' >mask.yaml
    printf -- '---\ntimeOffset: -970\nWalkMap:\n  0x10000012:\n    - [0.5, -7.25]\n    - - 3\n      - 4\n...\n' >walk.yaml
}

# refused FILE SED_SCRIPT PART OPTION...: the last option takes the edited file, named "bad".
refused() {
    sed "$2" "$1" >bad
    fails 65 "$3" check "${@:4}" bad
}

@test "parameters: mStsPar.par gives modules, sides, FEB types and pulsers" {
    sts_par >sts.par
    archive in.tsa 'timeslice; link 0x2001; microslice; hit 41 1 1 0; hit 31 2 2 8; hit 14 3 3 16' \
        'hit 16 4 4 24; hit 3 5 5 0; link 0x2000; microslice; hit 38 6 6 0; hit 31 7 7 0; hit 14 7 7 0'
    unpack_all in.tsa "${PRODUCTION[@]}"
    digis_are 0,0,0x10000012,129,1 0,25,0x10000012,1277,2 0,50,0x10000022,771,3 0,75,0x10000022,1915,4
    pulser_digis_are 0,0,0x10000032,6,6
    counted unconnected=3
}

@test "parameters: the layout of 2023 takes any number of FEBs, in block style and with aliases too" {
    cat >readout <<'END'
elinks:
- {toAsicFebB: 9, toFeb: 1, toAsicFebA: 0x22}  # modulo 8
- toFeb: -1
  toAsicFebA: 0xffff
  toAsicFebB: 0xffff
- {toFeb: 0, toAsicFebA: 3, toAsicFebB: 4}
components:
- {equipmentId: 65535, feb2module: &febs [[0, 1]], feb2moduleSide: *febs, "febIsPulser": [[Y, no]]}
modules: [{address: 268435474, type: 0}, {address: 0X10000022, type: 0}]
numAsicsPerFeb: 8
END
    archive in.tsa 'timeslice; link 0xffff; microslice; hit 0 1 1 0; hit 1 1 1 0; hit 2 1 1 0; hit 3 1 1 0'
    unpack_all in.tsa --readout readout --verbatim
    digis_are 0,0,0x10000022,129,1 0,0,0x10000012,1662,1
    counted unconnected=1 elink_range=1
}

@test "parameters: the ways of saving a file change nothing" {
    write_files
    archive in.tsa 'timeslice; link 0x2001; microslice' \
        'hit 38 1 2 80; hit 38 2 2 80; hit 25 3 2 80; hit 0 1 2 80; hit 0 2 2 80; hit 1 2 2 80'
    local edit name
    # shellcheck disable=SC2016 # sed's dollars
    for edit in '' 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/$/ \t/' 's/$/\n\t\n/' 's/\([:,]\) /\1\t/g' \
        's/^\(#.*\|---\)$/& # 5 \xb5s/' '/^[^/]*[{]/s/ /\xc2\xa0/g' 'no last newline'; do
        rm -rf saved && mkdir saved
        for name in *.par *.yaml; do
            if [[ $edit == no* ]]; then head -c -1 "$name"; else sed "$edit" "$name"; fi >"saved/$name"
        done
        unpack_all in.tsa --rules production --readout saved/sts.par --mask saved/mask.par \
            --walk saved/walk.par --asic-offsets saved/offsets.par
        digis_are 0,233,0x10000022,3,2 0,242,0x10000012,2,2
        unpack_all in.tsa --rules cbmreco --readout saved/readout.yaml --mask saved/mask.yaml \
            --walk saved/walk.yaml
        digis_are 0,1212,0x10000012,2,2 0,1220,0x10000022,1914,2 0,1224,0x10000012,130,2
    done
}

@test "parameters: a mask may come from a spreadsheet" {
    write_files
    archive in.tsa 'timeslice; link 0x2001; microslice; hit 38 1 2 0; hit 38 2 2 0; hit 38 3 2 0; hit 38 4 2 0'
    printf '0,1\n0; 2\n0;4\n' >mask.par
    unpack_all in.tsa "${PRODUCTION[@]}" --mask mask.par
    digis_are 0,0,0x10000012,3,2
    refused mask.par '1s/.*/2 1,023/' "bad:1: expected a channel from 0 to 1023, not '1,023'" "${PRODUCTION[@]}" --mask
}

@test "parameters: a file of the wrong kind is an error with its line" {
    write_files
    local option name rules own
    archive in.tsa 'timeslice; link 0x2001'
    seq 0.5 80 >offsets.par
    seq 100 150 | sed 's/^/1 /' >mask.par
    while read -r rules option own; do
        local words=(--verbatim --rules "$rules")
        [[ $option == --readout ]] || words+=(--readout sts.par)
        for name in *.par *.yaml in.tsa; do
            if [[ " $own " == *" $name "* ]]; then
                quiet check "${words[@]}" "$option" "$name"
            else
                fails 65 "$name:" check "${words[@]}" "$option" "$name"
                [[ $output =~ $name:[0-9]+:\  ]]
            fi
        done
    done <<'END'
production --readout sts.par readout.yaml 2023.yaml
production --mask mask.par
production --walk walk.par
production --asic-offsets offsets.par
cbmreco --mask mask.yaml
cbmreco --walk walk.yaml
END
    iconv -t UTF-16 mask.par >wide.par
    fails 65 'UTF-16' check "${PRODUCTION[@]}" --mask wide.par
    fails 66 'Is a directory' check "${PRODUCTION[@]}" --mask .
    fails 66 'absent.yaml: cannot open' check --readout absent.yaml
    fails 64 'no such cabling' check --readout mcbm2023
}

@test "parameters: a cut-off file is an error with its line" {
    write_files
    refused sts.par 18q 'bad:18: cut off in the values of' --readout
    refused sts.par 25q 'bad:25: the container ends here, without FebAdcThrOffs' --readout
    refused sts.par '26{s/ 0$//;q}' 'bad:26: FebAdcThrOffs has 9 values, but NrOfDpbs needs 10' --readout
    refused readout.yaml '20{s/, toAsicFebB.*//;q}' 'bad:20: cut off' --readout
    refused readout.yaml 10q 'bad:8: this component needs the table elinks' --readout
    refused readout.yaml 60q 'bad:60: cut off' --readout
    refused 2023.yaml 30q 'bad:30: cut off' --readout
    refused readout.yaml d 'bad:1: the file holds no data' --readout
    refused mask.par '2s/ .*//' 'bad:2: cut off' "${PRODUCTION[@]}" --mask
    refused walk.par '2s/ 0$//' 'bad:2: cut off' "${PRODUCTION[@]}" --walk
    refused mask.yaml 2q 'bad:2: cut off' "${CBMRECO[@]}" --mask
    refused walk.yaml 2q 'bad:2: a walk file needs the key WalkMap' "${CBMRECO[@]}" --walk
    refused walk.yaml "4s/\$/ [$(repeated 16 '[],')]\\n  0x10000022:/; 5q" 'bad:6: cut off' "${CBMRECO[@]}" --walk
    sed 3q mask.yaml >open.yaml
    fails 0 'open.yaml:3: the file starts with' check "${CBMRECO[@]}" --mask open.yaml
    local table=(check --verbatim --rules production --readout mcbm2022 --walk)
    quiet "${table[@]}" "$DATA/params/walk.par"
    head -n 20 "$DATA/params/walk.par" >short.par
    fails 0 'short.par:20: only the last module lacks rows' "${table[@]}" short.par
    fails 65 'short.par:20: only the last module lacks rows' check "${table[@]:2}" short.par
    head -c -1 open.yaml >broken.yaml
    fails 65 'broken.yaml:3: cut off: the text ends within' check "${CBMRECO[@]}" --mask broken.yaml
}

@test "parameters: what is wrong in mStsPar.par is named" {
    write_files
    refused sts.par 's/^  0 0 1 1/  0 0 3 1/' 'bad:18: a FEB reads module 3, but the modules count from 0 to 2' --readout
    refused sts.par 's/^  1 0 1 0/  1 2 1 0/' 'bad:21: the side of a connected FEB is 0 (p) or 1 (n), not 2' --readout
    refused sts.par 's/Int_t 1 0 1/Int_t 1 2 1/' 'whose type is 2' --readout
    refused sts.par 's/020000/0x2001/' 'bad:14: link 0x2001 is described twice' --readout
    refused sts.par 's/020000/08/' "bad:14: expected an equipment ID from 0 to 65535, not '08'" --readout
    refused sts.par 's/1\.5/1,5/' "bad:10: expected a number, not '1,5'" --readout
    refused sts.par 's/1\.5/nan/' "bad:10: expected a number, not 'nan'" --readout
    refused sts.par 's/NbModules: Int_t 3/NbModules: Int_t 2/' 'bad:5: ModuleType has 3 values' --readout
    refused sts.par 's/NrOfDpbs: Int_t/NrOfDpbs: Double_t/' 'bad:13: NrOfDpbs must have the type Int_t' --readout
    refused sts.par 13p 'bad:14: NrOfDpbs is given twice' --readout
    refused sts.par '18s/.$//' "bad:19: expected 'Name: Type values'" --readout
    refused sts.par '12s/^/# links/' 'bad:12: the container ends here' --readout
    contains "$output" 'start a comment with //'
}

@test "parameters: a whole .par file of an older kind is refused for its true reason" {
    write_files
    refused sts.par 's/^FebPulserFlag/FebActiveFlag/' 'without FebPulserFlag' --readout
    contains "$output" 'older than this entry'
    [[ $output != *'cut off'* ]]
    refused sts.par 's/CbmMcbm2018StsPar/CbmCern2017UnpackParSts/' \
        "holds the container 'CbmCern2017UnpackParSts', not CbmMcbm2018StsPar" --readout
}

@test "parameters: what is wrong in YAML is named" {
    write_files
    refused readout.yaml 's/PerFeb: 8/PerFeb: 16/' 'bad:2: numAsicsPerFeb must be 8' --readout
    refused readout.yaml '4s/, type: 1//' 'bad:4: a module needs the key type' --readout
    refused readout.yaml '4s/type: 1/type: 1, type: 0/' 'bad:4: type is given twice' --readout
    refused readout.yaml 's/\[\[2\]\]/[[2], [2]]/' 'bad:9: feb2module must be a list that holds one list' --readout
    refused readout.yaml 's/\[\[0\]\]/[[0, 1]]/' 'bad:9: feb2moduleSide has 2 entries' --readout
    refused readout.yaml 's/false/maybe/' "bad:9: expected true, false, y or n, not 'maybe'" --readout
    refused readout.yaml 's/0x2002/0x12002/' 'bad:9: expected an equipment ID' --readout
    refused readout.yaml '12s/toFeb: 0/toFeb: 5/' 'bad:12: an e-link leads to FEB 5' --readout
    refused mask.yaml 's/^2:/0:/' 'bad:4: FEB 0 is given twice' "${CBMRECO[@]}" --mask
    refused mask.yaml 's/1023/010/' "bad:4: '010' can be read as octal" "${CBMRECO[@]}" --mask
    refused mask.yaml 's/1023/1 2/' "bad:4: expected a channel, not '1 2'" "${CBMRECO[@]}" --mask
    refused mask.yaml 's/\[1023\]/*all/' 'bad:4: not YAML: found undefined alias' "${CBMRECO[@]}" --mask
    refused mask.yaml '4i---' 'bad:4: a second YAML document' "${CBMRECO[@]}" --mask
    refused walk.yaml 's/-970/-970.5/' 'bad:2: expected a time offset in whole ns' "${CBMRECO[@]}" --walk
    refused walk.yaml 's/0\.5/1000000.5/' 'bad:5: expected a correction in ns from -1000000' "${CBMRECO[@]}" --walk
    refused walk.yaml '4i\  268435474: []' 'bad:5: module 0x10000012 is given twice' "${CBMRECO[@]}" --walk
    refused walk.yaml '6s/^    /\t/' 'bad:6: not YAML: the line starts with a tab' "${CBMRECO[@]}" --walk
}

@test "parameters: ignored entries get a warning, and a flood of them stays short" {
    write_files
    sed '12s/.*/Colour: Text_t \\\n  blue/; s/CrobActiveFlag: Int_t 1 1/CrobActiveFlag: Int_t 1 0/' sts.par >more.par
    fails 0 "more.par:12: the unknown entry 'Colour' is ignored" check --readout more.par
    contains "$output" 'more.par:16: CrobActiveFlag is ignored: link 0x2000'
    sed 's/{toFeb/{note: x, toFeb/' readout.yaml >more.yaml
    fails 0 "more.yaml:12: the unknown key 'note' is ignored" check --readout more.yaml
    contains "$output" 'more.yaml: 79 more warnings'
    prints 6 wc -l <<<"$output"
    walk_row 0x10000042 0 >other.par
    fails 0 'other.par:1: module 0x10000042 is not in the readout' check "${PRODUCTION[@]}" --walk other.par
    fails 0 'the file is empty' check "${PRODUCTION[@]}" --mask /dev/null
    printf '0\n2\n' >column.par
    fails 0 'column.par:1: FEB 0 has no channel on its line' check "${PRODUCTION[@]}" --mask column.par
}

@test "parameters: files beyond the limits are refused" {
    write_files
    head -c 100000 /dev/zero | tr '\0' '[' >deep.yaml
    fails 65 'deep.yaml:1: nested more than 32 levels' check --readout deep.yaml
    local level
    echo 'a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]' >swelling.yaml
    for level in {1..20}; do
        echo "a$level: &a$level [$(repeated 8 "*a$((level - 1)), ")]"
    done >>swelling.yaml
    fails 65 'more than 10,000,000 values' check --readout swelling.yaml
    echo '&circle [*circle]' >circle.yaml
    fails 65 'circle.yaml:1: nested more than 32 levels' check --readout circle.yaml
    seq -f '- &a%.0f 1' 2000 >anchors.yaml
    fails 65 'more than 1,024 anchors' check --readout anchors.yaml
    fails 65 '/dev/zero:1: a zero byte' check --readout /dev/zero
    fails 65 'larger than the limit' check --readout <(yes)
    { sed 3q readout.yaml && yes '  - {}' | head -n 16382 && sed 1,3d readout.yaml; } >many.yaml
    fails 65 'modules has more than 16384 entries' check --readout many.yaml
    refused sts.par 's/NbModules: Int_t 3/NbModules: Int_t 16385/' 'bad:4: expected a number of modules' --readout
}

@test "parameters: a readout and a walk table for 900 modules" {
    {
        printf 'numAsicsPerFeb: 8\nmodules:\n'
        seq 0 899 | awk '{ printf "  - {address: %d, type: 0}\n", 268435458 + 16 * $1 }'
        echo components:
        seq 0 1799 | awk '{ printf "  - {equipmentId: %d, feb2module: [[%d]], feb2moduleSide: [[%d]], febIsPulser: [[n]]}\n", $1, $1 / 2, $1 % 2 }'
        echo elinksFeb8_5: && elink_table 42 1
    } >readout.yaml
    seq 0 899 | awk -v rows="$(repeated 15 ", [$(seq -s , 31)]")" \
        'NR == 1 { print "timeOffset: 0\nWalkMap:" } { printf "  %d: [[%d]%s]\n", 268435458 + 16 * $1, $1, rows }' >walk.yaml
    echo '1799: [1]' >mask.yaml
    archive in.tsa 'timeslice; link 1799; microslice; hit 7 1 1 0; hit 7 2 1 0; link 600; microslice; hit 0 0 9 0'
    backends reference cpu
    unpack_all in.tsa "${CBMRECO[@]}" --walk walk.yaml --mask mask.yaml
    digis_are 0,9,0x100012c2,2047,9 0,899,0x10003832,2,1
}

@test "parameters: an option that the rules do not use is a usage error" {
    local option
    for option in --mask=x --walk=x --asic-offsets=x --adc-cut=1:1 --duplicates=off --time-offset=0; do
        fails 64 "${option%=*} is not used by --rules plain" check --readout mcbm2022 $option
    done
    for option in --asic-offsets=x --adc-cut=1:1 --duplicates=off --time-offset=0; do
        fails 64 "${option%=*} is not used by --rules cbmreco" check --readout mcbm2022 --rules cbmreco $option
    done
    contains "$output" 'timeOffset in the --walk file'
}

@test "parameters: bad values of the production options" {
    local value production=(check --rules production --readout mcbm2022)
    for value in 1 1: :1 '1:1,' '1:1;2:1' 1:1.5 1:1:1 1,1; do
        fails 64 'needs pairs FEB:ADC' "${production[@]}" --adc-cut "$value"
    done
    fails 64 'names FEB 25, but' "${production[@]}" --adc-cut 25:1
    fails 64 'an ADC from 0 to 31, not 32' "${production[@]}" --adc-cut 1:32
    fails 64 'gives FEB 1 two cuts' "${production[@]}" --adc-cut 1:1,1:2
    for value in 1.5 970ns 2147483648 -2147483649 -; do
        fails 64 '--time-offset needs a whole number' "${production[@]}" --time-offset $value
    done
    fails 64 'takes off, time or adc' "${production[@]}" --duplicates yes
}

@test "parameters: a readout file is refused for a run of 2022 only if it contradicts mcbm2022" {
    write_files
    sed 's/0x2001/0x1003/' sts.par >other.par
    sed 's/0x10000022/0x10008002/; s/^  0 0 1 1 -1/  -1 -1 -1 1 1/; s/^  1 0 1 0 -1/  0 0 0 1 0/' \
        other.par >part.par
    fails 64 'run 2391 needs --readout mcbm2022, not other.par' check 2391_a.tsa --readout other.par
    quiet check 2391_a.tsa --readout part.par
    quiet check 1588_a.tsa 3000_a.tsa --readout other.par
}
