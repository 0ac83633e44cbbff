# The job options: what they allocate, what they export, and what is refused.
# shellcheck disable=SC2016

load plugins

setup_file() { plugins_setup_file --slurm-setting Licenses=matlab:3 --slurm-setting MaxArraySize=5; }
teardown_file() { sandbox_down; }
setup() { plugins_setup; }
teardown() { plugins_teardown; }

# refused MESSAGE SBATCH_OPTION...
refused() {
    run ! sbatch --hold "${@:2}" --wrap true
    [[ $output == *"$1"* ]]
}

# add_dataset NAME COUNT
add_dataset() {
    local i
    mkdir -p "in-$1"
    for ((i = 0; i < $2; i++)); do
        cbmunpack synth -o "in-$1/a$i.tsa" --readout mcbm2022 --timeslices 1 --seed $i &>/dev/null
    done
    cbmbatch add "$1" "in-$1" --output "out-$1" --readout mcbm2022
}

archive_states() {
    cbmbatch status "$1" --json | jq -r '[.archives[].state] | join(" ")'
}

@test "sbatch, salloc and srun list all options" {
    for command in sbatch salloc srun; do
        prints 'dataset backend gpus hardware skip-init force-init' \
            xargs < <($command --help | grep -oP '^ +--cbm-\K[a-z-]+')
    done
}

@test "each bad option is refused with its own message" {
    refused "unknown dataset 'nowhere'" --cbm-dataset=nowhere
    refused "unknown dataset 'a' OR '1'='1'" "--cbm-dataset=a' OR '1'='1"
    refused "is not the name of a dataset of yours" --cbm-dataset=colleague/run
    refused "holds a control character" --cbm-dataset=$'a\nb'
    refused "unknown backend 'fpga'" --cbm-backend=fpga
    for count in 0 -1 1.5 two 1x ' 1'; do
        refused "whole number from 1, not '$count'" --cbm-gpus="$count"
    done
    for count in 3 4294967297 99999999999999999999999; do
        refused "no node has more than 2 GPUs" --cbm-gpus=$count
    done
    refused "unknown board 'W0F48'" --cbm-hardware='W0F[40-50]'
    refused "unknown board '%s%n'" --cbm-hardware=%s%n
    refused "runs backwards" --cbm-hardware='W0F[5-1]'
    refused "is not closed" --cbm-hardware='W0F[5'
    refused "more than 20000 names" --cbm-hardware='W[0-999999999]F[0-999999999]'
    refused "longer than 8192 bytes" --cbm-hardware="$(printf 'W0F0,%.0s' {1..2000})"
    refused "--cbm-hardware needs a value" --cbm-hardware=
    refused "exclude each other" --cbm-skip-init --cbm-force-init
    refused "which is excluded" --cbm-hardware=W0F0 --exclude=node1
    refused "it may have only 1" --cbm-hardware=W0F0 --nodelist=node2 --nodes=1
    refused "longer than Slurm's 1024 bytes" --cbm-skip-init --licenses="$(printf 'W0F0,%.0s' {1..300})W0F0"
    refused "or 20000 nodes" --cbm-hardware=W0F0 --exclude='n[1-20001]'
    refused "exceeds 65536 bytes" --cbm-hardware=W0F0 --exclude="$(seq -s, -f 'n%.0fx' 12000)"
    refused "contradicts the job's other GPU options" --cbm-gpus=2 --gpus=1
    refused "do not work in a heterogeneous job" --cbm-hardware=W0F1 : --ntasks=1
    run ! srun --cbm-backend=fpga true
    [[ $output == *"unknown backend"* ]]
    run ! salloc --cbm-gpus=0 true
    [[ $output == *"whole number"* ]]
    queue_is_empty
}

@test "scontrol show job lists GRES, licences and node, merged with the user's" {
    id=$(waiting --cbm-gpus=2 --cbm-hardware='W0F[1-2],W2F47,W0F1' --licenses=matlab:2,W1F0)
    prints gpu:2 gres_of "$id"
    prints matlab:2,cbm_gpu:2,W0F1,W0F2,W1F0,W2F47 licenses_of "$id"
    prints node1 field "$id" ReqNodeList

    id=$(waiting --cbm-backend=cuda)
    prints 'gpu:1 cbm_gpu' echo "$(gres_of "$id") $(licenses_of "$id")"
    for options in '--cbm-gpus=2 --gres=gpu:1' '--cbm-gpus=2 --gres=gpu --licenses=cbm_gpu' \
        '--cbm-backend=cuda --gres=gpu:2'; do
        # shellcheck disable=SC2086
        id=$(waiting $options)
        prints 'gpu:2 cbm_gpu:2' echo "$(gres_of "$id") $(licenses_of "$id")"
    done
    prints cbm_gpu licenses_of "$(waiting --cbm-gpus=1 --licenses=cbm_gpu:4294967295,cbm_gpu)"
    id=$(waiting --cbm-hardware=W0F0 --nodelist=node2)
    prints 'node1 node2' xargs < <(scontrol show hostnames "$(field "$id" ReqNodeList)" | sort)
}

@test "one job can have all 144 boards, and more than Slurm's list holds is refused" {
    prints 144 job --cbm-hardware='W[0-2]F[0-47]' sh -c 'echo $CBM_LICENSES | tr , "\n" | wc -l'
    refused "but Slurm allows 1024" --cbm-hardware='W[0-2]F[0-47]' \
        --licenses="$(printf 'matlab:0,%.0s' {1..30})matlab"
}

@test "each option exports its variables" {
    prints 'CBM_BACKEND=cpu' variables --cbm-backend=cpu
    prints 'CBM_BACKEND=cuda CBM_GPUS=1' variables --cbm-backend=cuda
    prints 'CBM_BACKEND=cuda CBM_GPUS=2' variables --cbm-gpus=2
    prints 'CBM_BACKEND=cpu CBM_GPUS=1' variables --cbm-gpus=1 --cbm-backend=cpu
    prints 'CBM_LICENSES=W0F0,W0F47 CBM_NEIGHBOUR_LICENSES=W0F1,W0F46,W1F0' \
        variables --cbm-hardware='W0F[0,47]' --export=NONE
}

@test "#SBATCH lines work with --export=NONE, in steps too, and a job's own sbatch inherits nothing" {
    write_script batch <<END
#SBATCH --cbm-hardware=W0F9 --cbm-force-init
#SBATCH --cbm-gpus=2
/usr/bin/env >script.env
. "$SANDBOX/env"
srun /usr/bin/env >step.env
END
    sbatch --export=NONE --cbm-gpus=1 batch
    sbatch --cbm-hardware=W1F9 --cbm-backend=cpu --wrap \
        'sbatch --wrap "env >inner.env; scontrol show job \$SLURM_JOB_ID >inner.job"'
    wait_until 40 test -s inner.job
    wait_until 40 queue_is_empty
    for file in script.env step.env; do
        prints 'CBM_BACKEND=cuda CBM_GPUS=1 CBM_INIT=FORCE CBM_LICENSES=W0F9 CBM_NEIGHBOUR_LICENSES=W0F8,W0F10' \
            only_variables <$file
        grep -q '^CBM_SHM_DIR=/' $file
    done
    prints '' only_variables <inner.env
    run ! grep CBM_SHM_DIR inner.env
    grep -q 'Licenses=(null)' inner.job
}

@test "salloc's command and its steps get the variables, and a step gets no other boards" {
    run -0 timeout 60 salloc --quiet --cbm-hardware=W0F5 --cbm-skip-init sh -c \
        'echo $CBM_LICENSES $CBM_INIT; srun printenv CBM_SHM_DIR; ! srun --cbm-hardware=W0F6 true'
    [[ ${lines[0]} == 'W0F5 SKIP' && ${lines[1]} == "$(shm_parent)"/* ]]
    [[ $output == *"does not hold W0F6"* ]]
    timeout 60 salloc --quiet --licenses=W0F5 --nodelist=node1 srun --cbm-hardware=W0F5 true
}

@test "a job cannot shed its licences, but others can be changed" {
    id=$(waiting --cbm-gpus=1 --cbm-hardware=W0F1,W0F2 --array=0-1)
    for target in "$id" "${id}_0"; do
        for change in Licenses= Licenses=matlab Licenses=cbm_gpu,W0F1 Licenses=W0F1,W0F2 \
            Licenses=cbm_gpu,W0F1,W0F2:0 Licenses=cbm_gpu,W0F1,W0F2,W0F2:4294967295 \
            ReqNodeList=node2 NumNodes=1-1 Gres=gpu:2; do
            run ! scontrol update JobId="$target" $change
        done
    done
    prints cbm_gpu,W0F1,W0F2 licenses_of "${id}_0"
    scontrol update JobId="$id" Licenses=cbm_gpu,W0F1,W0F2,matlab TimeLimit=5
    prints cbm_gpu,W0F1,W0F2,matlab licenses_of "${id}_1"

    id=$(waiting --licenses=matlab)
    scontrol update JobId="$id" Licenses=
    [[ $(licenses_of "$id") != *matlab* ]]

    hold first --cbm-hardware=W0F1
    running first
    run ! scontrol update JobId="$(<first)" Licenses=
    release first
    run ! scontrol update JobId="$(<first)" Licenses=
    scontrol ping
}

@test "a job keeps its resources and variables through a requeue and a restart of slurmctld" {
    id=$(sbatch --parsable --cbm-hardware=W0F1 --cbm-force-init --wrap '
        env >"try${SLURM_RESTART_COUNT-0}.env"; ls $CBM_SHM_DIR >>found; touch $CBM_SHM_DIR/old
        [ "$SLURM_RESTART_COUNT" ] || { touch started; sleep 600; }')
    wait_until 40 test -e started
    scontrol requeuehold "$id"
    wait_until 40 prints PENDING job_state "$id"
    { cat "$SLURM_CONF" && echo MessageTimeout=1; } >"$SANDBOX/impatient.conf"
    cbm-sandbox stop "$SANDBOX" controller
    run by_hand cbm-prolog 999999 SLURM_CONF="$SANDBOX/impatient.conf"
    cbm-sandbox start "$SANDBOX" controller
    ((status == 0))
    grep -q 'slurmctld: .* all count as DIRTY' "$LOG"
    run ! scontrol update JobId="$id" Licenses=
    scontrol update JobId="$id" StartTime=now
    scontrol release "$id"
    wait_until 60 prints COMPLETED job_state "$id"
    prints 'CBM_INIT=FORCE CBM_LICENSES=W0F1 CBM_NEIGHBOUR_LICENSES=W0F0,W0F2' only_variables <try1.env
    prints 'W0F0 W0F2|W0F0 W0F2' inits
    [[ ! -s found ]]
}

@test "slurmctld checks what a client without the plugin sends" {
    mkdir client
    cp "$SLURM_CONF" client
    cat >client/forge.c <<'END'
#include <slurm/spank.h>
#include <stdlib.h>
SPANK_PLUGIN(forge, 1)
int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
    return spank_job_control_setenv(spank, getenv("NAME"), getenv("VALUE"), 1);
}
END
    # shellcheck disable=SC2086 # it may name the prefix of a site's own Slurm
    cc ${CPPFLAGS-} -shared -fPIC -include slurm/slurm.h client/forge.c -o client/forge.so
    echo "required $PWD/client/forge.so" >client/plugstack.conf
    forged() {
        SLURM_CONF=$PWD/client/slurm.conf NAME=CBM_REQUEST_$1 VALUE=$2 refused "$3"
    }
    forged GPUS -1 'whole number'
    forged BACKEND %n%n%n "unknown backend '%n%n%n'"
    forged HARDWARE "$(printf '[1-9]%.0s' {1..1000})" 'longer than 63 bytes'
    forged HARDWARE "$(printf '%0100000d' 0)" 'longer than 8192 bytes'
    forged DATASET unchecked 'did not look for it'
    scontrol ping
}

@test "slurmctld follows an edited inventory, and keeps the last good one" {
    sed -i 's/chain = true/chain = false/' "$SANDBOX/hardware.cfg"
    wait_until 20 prints 'CBM_LICENSES=W0F1 CBM_NEIGHBOUR_LICENSES=' variables --cbm-hardware=W0F1
    rm "$SANDBOX/hardware.cfg"
    mkfifo "$SANDBOX/hardware.cfg"
    wait_until 20 grep -q 'hardware.cfg: not a regular file' "$SANDBOX/log/controller.log"
    refused "hardware.cfg: not a regular file" --cbm-gpus=1
    job true
    rm "$SANDBOX/hardware.cfg"
    cp "$BATS_FILE_TMPDIR/hardware.cfg" "$SANDBOX"
    wait_until 20 prints W0F0,W0F2 job --cbm-hardware=W0F1 printenv CBM_NEIGHBOUR_LICENSES
}

@test "a job without the options is untouched, also when the settings are broken" {
    untouched() {
        run -0 job --gres=gpu:1 sh -c 'env | grep ^CBM_; scontrol show job $SLURM_JOB_ID'
        [[ $output == *'Licenses=(null)'* && $output != *AdminComment* && $output != *CBM_SHM* ]]
    }
    untouched
    [[ ! -s $LOG ]]
    rm "$SANDBOX/hardware.cfg"
    untouched
    echo 'no settings' >"$SANDBOX/cbm-site.cfg"
    untouched
    refused "cbm-site.cfg:1: syntax error" --cbm-backend=cpu
    : >"$SANDBOX/cbm-site.cfg"
    refused "cbm-site.cfg: holds no setting" --cbm-backend=cpu
}

@test "plain sbatch unpacks the archives that are not done, and status shows it" {
    script=$BATS_TEST_DIRNAME/../../jobs/unpack.sbatch
    add_dataset run 4
    cbmbatch exclude run a1.tsa
    id=$(sbatch --parsable --hold --export=NONE --cbm-dataset=run --cbm-backend=cpu "$script")
    prints '0,2-3 cbm-run cbm_node' echo "$(field "$id" ArrayTaskId) $(field "$id" JobName) $(licenses_of "$id")"
    prints "cbm-dataset=$PWD/out-run" field "$id" Comment
    prints 'queued excluded queued queued' archive_states run
    scontrol release "$id"
    wait_until 40 queue_is_empty
    prints 'done excluded done done' archive_states run
    prints cpu sql 'SELECT DISTINCT backend FROM attempts'
    run -1 sbatch --cbm-dataset=run "$script"
    [[ $output == "sbatch: error: cbm: --cbm-dataset: nothing to do: all archives of 'run' are done or excluded" ]]
    printf '#!/bin/sh\n#SBATCH --array=1\n' >own.sbatch
    sbatch --test-only --cbm-dataset=run own.sbatch
    SBATCH_ARRAY_INX=1 sbatch --test-only --cbm-dataset=run "$script"

    rm out-run/a3.h5
    id=$(waiting --cbm-dataset=run --job-name=mine --comment=own)
    prints '3 mine own' echo "$(field "$id" ArrayTaskId) $(field "$id" JobName) $(field "$id" Comment)"
    prints 1-2 field "$(waiting --cbm-dataset=run --array=1-2)" ArrayTaskId
    prints "run $PWD/out-run" job --cbm-dataset=run sh -c 'echo $CBM_DATASET $CBM_DATASET_DIR'
}

@test "a dataset beyond MaxArraySize is refused, and cbmbatch submit uses the options for it" {
    add_dataset large 6
    refused "needs the array index 5, but MaxArraySize is 5" --cbm-dataset=large
    cbmbatch submit large --gpus 1 -- --hold
    prints 'cbm_node,cbm_gpu' licenses_of "$(squeue --noheader --name=large --format=%F | head -n 1)"
}

@test "a backend among the options that cbmbatch submit gives to sbatch is the one that runs" {
    add_dataset passed 1
    cbmbatch submit passed --wait -- --cbm-backend=reference
    prints reference jq -r .backend out-passed/cbmbatch/attempts/0.1.result
}

@test "--cbm-dataset follows the output folder, whatever the database says or whether it is there" {
    add_dataset offline 3
    cbm-sandbox stop "$SANDBOX" db
    cbmbatch exclude offline a1.tsa || true
    id=$(waiting --cbm-dataset=offline) || true
    cbm-sandbox start "$SANDBOX" db
    prints 0,2 field "$id" ArrayTaskId
    prints pending sql "SELECT DISTINCT state FROM archive_status WHERE dataset = 'offline'"
    prints 0,2 field "$(waiting --cbm-dataset=offline)" ArrayTaskId
    echo '# no database' >plain.cfg
    prints 0,2 field "$(CBM_CONFIG=plain.cfg waiting --cbm-dataset=offline)" ArrayTaskId
}

@test "cbmbatch submits a dataset by its folder, where the name is unknown or another's" {
    add_dataset twice 1
    echo '# no database' >plain.cfg
    export CBM_CONFIG=$PWD/plain.cfg CBM_STATE_DIR=$PWD/names
    refused "unknown dataset 'twice'" --cbm-dataset=twice
    cbmbatch add twice in-twice --output other --readout mcbm2022
    cbmbatch submit ./out-twice -- --hold
    prints "cbm-dataset=$PWD/out-twice" field "$(squeue --noheader --name=twice --format=%F)" Comment
}

@test "an array text that would be too long takes in archives that are done" {
    write_script cbmbatch <<<'echo /folder; seq 0 2 9000; echo 20000'
    set_site cbmbatch "\"$PWD/cbmbatch\""
    refused "needs the array index 20000" --cbm-dataset=sparse
    write_script cbmbatch <<<'echo the disk is gone >&2; exit 74'
    refused "cannot look up 'sparse': the disk is gone" --cbm-dataset=sparse
    prints cbm_node licenses_of "$(waiting --cbm-dataset=sparse --array=0)"
}
