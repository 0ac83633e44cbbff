#!/usr/bin/env bats
# A run that goes on from a checkpoint equals an unbroken one.

load md

OPTIONS=(--particles 300 --density 0.7 --thermo-every 7 --trajectory-every 50 --no-sync)

# run_as NAME OPTION...
run_as() {
    md "${OPTIONS[@]}" --thermo "$1.csv" --trajectory "$1.xyz" --checkpoint "$1.checkpoint" "${@:2}"
}

start_endless() {
    lj-md run "${OPTIONS[@]}" --thermo cut.csv --trajectory cut.xyz --checkpoint cut.checkpoint \
        --threads 1 --steps 1e7 --backend cpu "$@" 3>&- &
    RUNNING=$!
}

# stop_with SIGNAL CODE
stop_with() {
    local code=0
    kill "-$1" "$RUNNING"
    wait "$RUNNING" || code=$?
    RUNNING=
    prints "$2" echo $code
}

teardown() {
    [[ -z ${RUNNING-} ]] || kill -KILL "$RUNNING"
}

step_of() {
    od -An -j 120 -N 8 -t u8 "$1" | xargs
}

equals_unbroken() {
    run_as whole --backend cpu "$@"
    cmp cut.csv whole.csv
    cmp cut.xyz whole.xyz
    cmp cut.checkpoint whole.checkpoint
}

@test "SIGTERM gives a checkpoint and exit 75, and the rerun equals an unbroken run" {
    start_endless --progress progress.json --summary summary.json
    wait_until 60 test -e progress.json
    stop_with TERM 75
    step=$(step_of cut.checkpoint)
    prints "interrupted $step" jq -r '"\(.cause) \(.steps)"' summary.json
    jq -e ".steps > 0 and .steps <= $step and .fraction < 1" progress.json
    [[ ! -e cut.csv && ! -e cut.xyz ]]
    run -0 run_as cut --steps $((step + 61)) --summary summary.json
    contains "$output" "going on from step"
    prints "$step $((step + 61))" jq -r '"\(.first_step) \(.steps)"' summary.json
    equals_unbroken --steps $((step + 61))
    [[ ! -e cut.xyz.unfinished ]]
}

@test "after SIGKILL, frames beyond the last checkpoint are dropped" {
    start_endless --checkpoint-every 130
    wait_until 60 test -e cut.checkpoint
    fails 75 'another run is writing it' run_as other --trajectory cut.xyz
    stop_with KILL 137
    head -c 100000 /dev/zero >>cut.xyz.unfinished
    step=$(step_of cut.checkpoint)
    ((step % 130 == 0))
    run_as cut --steps $((step + 1))
    equals_unbroken --steps $((step + 1))
}

@test "a finished run can be repeated or made longer, on other threads" {
    run_as cut --steps 33 --checkpoint-seconds 0
    rm cut.csv
    run_as cut --steps 33
    equals_unbroken --steps 33
    rm whole.*
    run_as cut --steps 75
    run_as cut --steps 80 --threads 2
    equals_unbroken --steps 80
}

@test "a checkpoint of another run is refused, and stays as it is" {
    run_as a --steps 10
    cp a.checkpoint kept
    fails 78 "a.checkpoint: the checkpoint is of a run with another 'temperature'" \
        run_as a --temperature 1.3
    fails 78 'the checkpoint is at step 10, beyond the last' run_as a --steps 9
    cmp a.checkpoint kept
    small --steps 0 --trajectory start.xyz
    md --start start.xyz --cutoff 2 --steps 1 --checkpoint b
    small --steps 1 --trajectory start.xyz
    fails 78 "with another 'start'" md --start start.xyz --cutoff 2 --checkpoint b
}

# starts_anew CAUSE: cut.checkpoint is set aside, and the run ends like an unbroken one.
starts_anew() {
    cp cut.checkpoint kept
    run -0 run_as cut --backend cpu --steps 60
    contains "$output" "$1" 'the run starts anew'
    cmp kept cut.checkpoint.damaged
    rm -f whole.*
    equals_unbroken --steps 60
}

@test "a damaged checkpoint is set aside, and the run starts anew" {
    run_as cut --backend cpu --steps 60
    local offset size
    for offset in 0 8 20 122 1000; do
        printf XX | dd of=cut.checkpoint bs=1 seek=$offset conv=notrunc status=none
        starts_anew 'cut.checkpoint: the checkpoint is damaged'
    done
    for size in -1 100 3; do
        truncate --size=$size cut.checkpoint
        starts_anew 'cut.checkpoint: the checkpoint is cut off'
    done
    head -c 4096 /dev/zero >cut.checkpoint
    starts_anew 'cut.checkpoint: the checkpoint is damaged'
    rm cut.xyz
    starts_anew 'cut.xyz: the frames before the checkpoint are missing'
}

@test "a newer checkpoint or another file is refused, and stays as it is" {
    printf 'lj-md\0\r\n\2\0\0\0\0\0\0\0 and another layout' >newer
    fails 65 'format version 2, not 1' small --checkpoint newer
    echo 'my notes' >notes
    fails 65 'notes: not a checkpoint of lj-md' small --checkpoint notes
    prints 'my notes' cat notes
}
