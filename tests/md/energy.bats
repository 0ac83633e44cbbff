#!/usr/bin/env bats
# lj-md energy, and the files of particles that both commands read.

load md

# Two particles that are 1.5 apart across a face of the box.
pair() {
    printf '%s\n' '8.0 9.0 10.0' 2 '1 -3.25 0.5 0.25' '2 3.25 0.5 0.25'
}

pair_xyz() {
    printf '%s\n' 2 "Lattice=\"8 0 0 0 9 0 0 0 10\" ${1-}" 'Ar -3.25 0.5 0.25' 'Ar 3.25 0.5 0.25'
}

@test "NIST's 24 values are met to their printed digits" {
    folder=$(cd "$ROOT" && realpath -m -- "${NIST_LJ-}" 2>/dev/null) || true
    [[ -e $folder/lj_sample_config_periodic1.txt ]] || skip "NIST_LJ names no folder with NIST's files"
    while read -r number cutoff expected; do
        for way in '--backend reference' '--simd none' '--backend cpu'; do
            # shellcheck disable=SC2086
            lj-md energy "$folder/lj_sample_config_periodic$number.txt" --cutoff "$cutoff" \
                --threads 1 $way >found
            # shellcheck disable=SC2016
            prints "$expected" awk '{ printf "%s%#.5g", (NR > 1 ? " " : ""), $2 }' found
        done
    done <<'END'
1 3 -4351.5 -568.67 -198.49
1 4 -4467.5 -1263.9 -83.769
2 3 -690.00 -568.46 -24.230
2 4 -704.60 -655.99 -10.226
3 3 -1146.7 -1164.9 -49.622
3 4 -1175.4 -1337.1 -20.942
4 3 -16.790 -46.249 -0.54517
4 4 -17.060 -47.869 -0.23008
END
}

@test "a pair has the energy, the virial, the tail and the force of the formulas" {
    pair >pair.txt
    virial='24 * (2 * pow(1.5; -12) - pow(1.5; -6))'
    for backend in reference cpu; do
        lj-md energy pair.txt --json --backend $backend --forces forces.xyz >found.json
        near "$(jq .potential found.json)" '4 * (pow(1.5; -12) - pow(1.5; -6))' 1e-15
        near "$(jq .virial found.json)" "$virial" 1e-14
        near "$(jq .tail found.json)" '8 / 3 * (-1 | acos) * 4 / 720 * (pow(3; -9) / 3 - 1 / 27)' 1e-16
        near "$(awk 'NR == 3 { print $5 }' forces.xyz)" "$virial / 1.5" 1e-14
    done
    near "$(lj-md energy pair.txt --json --shift | jq .potential)" \
        '4 * (pow(1.5; -12) - pow(1.5; -6) - pow(3; -12) + pow(3; -6))' 1e-15
    near "$(lj-md energy pair.txt --json --cutoff 1.5 | jq .potential)" 0 0
}

@test "a crystal has the energy that LAMMPS prints for its benchmark" {
    md --particles 256 --density 0.8442 --cutoff 2.5 --steps 0 --trajectory crystal.xyz
    near "$(lj-md energy crystal.xyz --cutoff 2.5 --json | jq '.potential / 256')" -6.7733681 1e-7
}

@test "files as people save them give the same result" {
    pair >clean.txt
    pair | sed 's/$/\r/; 1s/^/\xEF\xBB\xBF/' >windows
    pair | tr '\n' '\r' >mac
    pair | tr ' ' , >commas
    pair | tr ' .' ';,' | sed '2s/$/;;;/' >spreadsheet
    pair | sed '1i Sample 1 of 4\n' | sed '4a id x y z' | sed 'G; s/^2 /# next\n2\t/' >titled
    pair | sed 's/3\.25/0.325D+01/' >fortran
    pair_xyz >plain.xyz
    pair_xyz 'properties=id:I:1:pos:R:3 energy=1 pbc="T T T"' | sed 's/^Ar/7/' >ids.xyz
    pair_xyz 'Origin="-4 0 0"' | sed '2s/"8[^"]*"/{8 0 0 0 9 0 0 0 10}/; s/^Ar 3.25/Ar 83.25/' >far.xyz
    { pair_xyz | sed 's/3\.25/1/' && pair_xyz; } >last_frame.xyz
    for file in windows mac commas spreadsheet titled fortran plain.xyz ids.xyz far.xyz last_frame.xyz; do
        prints "$(lj-md energy clean.txt)" lj-md energy $file
    done
}

@test "only the last frame must be fit for use" {
    pair_xyz >last.xyz
    local edit
    # shellcheck disable=SC2016 # sed's dollar
    for edit in '2s/8 0 0 0/8 0 0 1/' '4s/Ar/Kr/' '3s/0.5/nan/' '2s/$/ pbc="F F F"/' '2s/.*/no box/' '2s/.*//'; do
        { pair_xyz | sed "$edit" && pair_xyz; } >frames.xyz
        prints "$(lj-md energy last.xyz)" lj-md energy frames.xyz
        { pair_xyz && pair_xyz | sed "$edit"; } >frames.xyz
        fails 65 'frames.xyz:' lj-md energy frames.xyz
    done
    { pair_xyz | sed 4d && pair_xyz; } >short.xyz
    fails 65 'short.xyz:4: particle 2 has 1 field' lj-md energy short.xyz
}

@test "momenta without masses are not replaced by drawn velocities" {
    pair_xyz 'Properties=species:S:1:pos:R:3:momenta:R:3' | sed '3,4s/$/ 1 0 0/' >ase.xyz
    lj-md energy ase.xyz
    fails 65 'ase.xyz: has momenta but no masses' md --start ase.xyz
}

@test "a bad file gets its line and its cause" {
    refused() {
        cat >bad
        fails 65 "$1" lj-md energy bad
    }
    pair | head -n 3 | refused 'bad:3: the file ends before particle 2 of 2'
    { pair && echo '3 0 0 0'; } | refused 'bad:5: more lines follow the 2 particles'
    pair | sed '4s/0.5/nan/' | refused "bad:4: 'nan' is not a finite number"
    pair | sed '4s/0.5/1e17/' | refused 'bad:4: particle 2 is more than 1e+09 diameters from the box'
    pair | sed '3s/ 0.25//' | refused 'bad:3: particle 1 has 3 fields, not 4'
    pair | tr ' .' ',,' | refused 'bad:1: neither extended XYZ nor NIST'
    pair | sed '1s/9.0/-9/' | refused 'bad:1: each side of the box'
    pair | sed '2s/2/99999999999/' | refused 'bad:2: more than 50,000,000 particles'
    pair | sed 's/3\.25/3.9/' | refused 'bad: particles 1 and 2 overlap: they are 0.2 apart'
    pair | iconv -t UTF-16 | refused 'bad:1: a zero byte'
    { seq 30 | sed 's/^/# /' && pair | sed '4s/$/\x0e/' | tr '\016' '\0'; } | refused 'bad:34: a zero byte'
    pair | sed -E '3,$s/^(.) (.*)/\2 \1/' | refused "bad:3: '-3.25' is no id"
    pair_xyz | sed '2s/.*/argon/' | refused 'bad:2: the frame has no box'
    pair_xyz | sed '2s/8 0 0 0/8 0 0 1/' | refused 'bad:2: Lattice: the box must be rectangular'
    for pbc in '"T T F"' '"1 1 0"' '[T, T, F]'; do
        pair_xyz "pbc=$pbc" | refused 'must be periodic'
    done
    pair_xyz | sed '4s/Ar/Kr/' | refused 'bad:4: Kr after Ar'
    refused 'bad: the file is empty' </dev/null
    fails 66 'missing: cannot open' lj-md energy missing
    fails 66 '.: Is a directory' lj-md energy .
}

@test "a cutoff above half the box is refused, and the input is never replaced" {
    pair >pair.txt
    lj-md energy pair.txt --cutoff 4
    fails 64 'the cutoff 4.01 is more than half the box, which is 8 long' \
        lj-md energy pair.txt --cutoff 4.01 --summary summary.json
    prints usage jq -r .cause summary.json
    fails 64 'would replace the input' lj-md energy pair.txt --forces ./pair.txt
    cp pair.txt second.txt
    fails 64 'pair.txt: the summary would replace a file of another kind' lj-md energy --summary ./*.txt
    prints "$(pair)" cat pair.txt
}
