# The first inputs of each fuzz target. These functions run in the target's scratch folder.
# shellcheck disable=SC2154 # tests/fuzz/run sets $data and $here

# seed CHOICE FILE...: the first byte of an input is the choice; the target's source explains it.
seed() {
    local choice=$1 file
    for file in "${@:2}"; do
        { printf '%b' "\\$(printf %03o "$choice")" && cat "$file"; } >"../seeds/$choice-${file##*/}"
    done
}

# seed_text CHOICE LINE...
seed_text() {
    local name
    name=text-$(cksum <<<"$*" | cut -d ' ' -f 1)
    printf '%s\n' "${@:2}" >"$name"
    seed "$1" "$name"
}

longest_input() {
    case $1 in
    archive) echo 16384 ;;
    digis) echo 40000 ;;
    *) echo 4096 ;;
    esac
}

seed_archive() {
    local file turn=0
    for file in "$data"/*.[tm]sa; do
        seed $((turn++ % 18 * 4)) "$file"
    done
    for turn in {0..17}; do
        seed $((turn * 4)) "$data/duplicates.tsa" "$data/time_limits.tsa" "$data/elink_range.tsa"
    done
    seed 2 "$data/era2026_flags.tsa"
    seed 1 "$data/message.zmq"
}

seed_digis() {
    head -n 30 "$data/samples/v1.csv" >short.csv
    sed '1s/.*/\xef\xbb\xbfRun 7\n&/; s/,/";"/g; s/.*/"&"\r/' short.csv >spreadsheet.csv
    for choice in 0 1 254; do
        seed "$choice" short.csv spreadsheet.csv "$data"/samples/*.rra
    done
    seed 0 "$data"/*.rra "$data"/samples/*.hist
}

# The helpers of the tests of parameter files write the readouts.
seed_parameters() {
    # shellcheck disable=SC2317 # the sourced file calls it
    load() { :; }
    # shellcheck source=../unpack/parameters_helpers.bash
    source "$here/../unpack/parameters_helpers.bash"
    sts_par >readout.par
    readout_yaml 3 | sed '/toAsicFebA: 0x[12]\?[3-9a-f]/d' >short.yaml
    readout_yaml >2025.yaml
    readout_2023_yaml 8 >2023.yaml
    for choice in 0 1 2; do
        seed "$choice" readout.par short.yaml 2025.yaml 2023.yaml
    done
    head -n 3 "$data/params/walk.par" >walk.par
    printf '1: &a [3, 0x81]\n2: *a\n3:\n\t- 7\n? 4\n: []\n' >mask.yaml
    printf 'timeOffset: -0x10\nWalkMap:\n  0x10008002: [&r [1.5, -2e1], *r]\n' >walk.yaml
    seed 3 "$data/params/mask.par"
    seed 4 walk.par
    seed 5 "$data/params/asic_offsets.par"
    seed 6 mask.yaml
    seed 7 walk.yaml
    seed 8 "$here"/../../setups/*.cfg
    seed_text 8 'readout = "mcbm2022"; compress = true; /* a */ limit = 0x10; mask = "~/m.par";'
    seed_text 9 --readout mcbm2022 --rules=production --adc-cut 1:1,2:1 --time-offset=-970 \
        --duplicates adc --trigger 100,3,0,-30.5,30 --threads=2 --simd none -- word
}

seed_settings() {
    cat >hardware.cfg <<'END'
nodes = ({ name = "node[1-2]"; slots = 8; },
         { name = "node3"; slots = 1; gpus = 2; gpu_uuids = ["GPU-a", "GPU-b"]; });
boards = ({ name = "W[0-1]F[08-10,15]"; node = "node1"; address = "192.0.2.[1-8]"; chain = true; },
          { name = "spare"; node = "node1"; address = "2001:db8::1"; neighbours = "W0F[08-09]"; });
END
    : >database.cnf
    seed 0 hardware.cfg
    seed_text 1 'database = { option_file = "database.cnf"; name = "cbm"; };' \
        'workloads = ({ name = "a"; program = "sh"; arguments = ["{input}", "--out={output}"];' \
        'options = ["n=N", "g=FILE", "x"]; input_suffixes = "h5"; output_suffixes = "gz"; });'
    seed_text 2 'cbmbatch = "/bin/cbmbatch"; log_file = "%n.log"; state_folder = "/state/%n";' \
        'database = { option_file = "database.cnf"; }; gpus = { nvml_library = ""; };' \
        'boards = { init_seconds = 9; firewall = true; }; shared_memory = { sweep = true; };'
    seed_text 3 run7 cuda 2 'W[0-1]F[08-10,15],spare' '' 1 'W0F08:1,cbm_gpu:2,other@db*3' \
        gres:gpu:a100:1,gres:scratch:10G
    seed_text 3 '' '' 1 '' 1 '' cbm_node '' gres/gpu=2 gpu
    seed_text 4 --time=1-02:03:04 --mem 4G -pmain -A cbm --begin=now+1hour -vt5 "--comment=it's"
}

seed_record() {
    local record=$data/samples/v1.dataset/cbmbatch
    mkdir -p cbmbatch/{attempts,logs,submissions}
    seed 0 "$record/manifest.jsonl"
    seed 1 "$record"/attempts/*.result
    seed_text 2 '{"format_version": 1, "archive_bytes": 7, "timeslices": 1, "digis": 5}'
    seed 3 "$record"/plan.json
    seed 4 "$record"/submissions/*.json
    seed_text 5 'cbmbatch: attempt 0.1 in job 7' \
        'slurmstepd: error: *** JOB 7 ON node1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***'
}

seed_rotate() {
    seed_text 0 '0.3 1.2 10 20 30' '+.15e1 1.5D0 0x1.8p0 -1 2 # a' '' '// b' '1 2 3 4 5'
    seed_text 0 $'\xef\xbb\xbfEvent 7\r' $'id;"Theta (rad)";phi;pmt_x;y;z\r' $'a;1,5;2;3;4;5\r' ';;;;;'
    seed_text 0 '# azimuth, zenith' '"1,5","2"' '% c' '0.5, 1'
    seed_text 1 $'x\ty\tz' $'1\t2\t3' $'1,234\t5\t6'
    seed_text 2 'r11,r12,r13,r21,r22,r23,r31,r32,r33' '1,0,0,0,1,0,0,0,1' '0,1,0,-1,0,0,0,0,1'
}

seed_md() {
    local lattice='Lattice="8 0 0 0 9 0 0 0 10" Properties=species:S:1:pos:R:3:velo:R:3 pbc="T T T"'
    seed_text 0 'A title' '8 9 1.0D+01' 3 'id x y z' '1 0 0 0 # a' '2;1,5;-3;12' '3,4,4,4'
    seed_text 0 1 "$lattice" 'Ar 1 1 1 0 0 0' 2 "$lattice" 'Ar 0 0 0 1 0 0' 'Ar -2 3 40 -1 0 0'
    seed_text 1 'particles = 4000; density = 0.8; ensemble = "nve"; shift = true; steps = "1e4";' \
        'Thermo_every = 10; thermo = "a.csv"; trajectory-every = 100; checkpoint = "a.chk";'
    seed_text 1 'start = "a.xyz"; tau = 0.5; dt = 0.002; cutoff = 2.5; skin = 0.3; seed = 7;'
}
