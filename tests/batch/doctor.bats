# cbmbatch doctor, and tasks that ask for GPUs.
# shellcheck disable=SC2016 # hooks expand their own text

load batch

setup_file() { batch_setup_file --no-plugins; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

# has_problem SUBJECT FINDING REMEDY: in the last output, with the remedy on the next line.
has_problem() {
    [[ $(grep -A 1 "^PROBLEM  $1 " <<<"$output") == *"$2"*$'\n'*'-> '*"$3"* ]]
}

@test "a sound set-up passes, also from a node" {
    add
    run -0 cbmbatch doctor "$NAME" --nodes -- --nodelist=node2
    for subject in configuration database programs output inputs slurm follow-up; do
        prints 2 grep -c "^ok  *$subject " <<<"$output"
    done
    [[ $output == *'plugins       not installed'*'From node2'* ]]
    prints '' find out -name '.cbm-doctor*'
}

@test "a problem that only the nodes have is found with --nodes" {
    cp -r "${GATED%/*}" programs
    sed -i '2i[[ -z $SLURM_JOB_ID ]] || { echo no libhdf5 here >&2; exit 1; }' programs/cbmunpack
    programs/cbmbatch add "$NAME" in --output out --readout mcbm2022
    cbmbatch doctor "$NAME"
    run -69 cbmbatch doctor "$NAME" --nodes
    has_problem programs 'no libhdf5 here' 'folder that the nodes see'
}

@test "a check that gets no node in time is cancelled" {
    run -75 cbmbatch doctor --nodes --timeout 1 -- --hold
    has_problem nodes JobHeld --timeout
    queue_is_empty
}

@test "each problem of configuration, database and schema has its remedy" {
    CBM_CONFIG=absent.cfg run -78 cbmbatch doctor
    has_problem configuration absent.cfg ''
    [[ $output == *'ok       slurm'* ]]

    sed "s|^socket.*|socket=$BATS_TEST_TMPDIR/none|" "$SANDBOX/my.cnf" >away.cnf
    chmod 644 away.cnf
    echo 'database = { option_file = "away.cnf"; };' >away.cfg
    CBM_CONFIG=away.cfg run -69 cbmbatch doctor
    has_problem database connect 'check that the server'
    [[ $output == *'away.cnf is open to everyone'*chmod* ]]

    sql 'INSERT INTO schema_migrations VALUES (999, NOW())'
    run cbmbatch doctor
    sql 'DELETE FROM schema_migrations WHERE version = 999'
    has_problem database 'schema version 999' 'newer cbmbatch'
}

@test "so has each of Slurm, the plugins, the inputs and the output folder" {
    run -69 cbmbatch doctor -- --partition=none
    has_problem sbatch partition slurm.sbatch_options
    PATH=$CBM_BIN run -69 cbmbatch doctor
    has_problem slurm scontrol --local

    # An sbatch with the plugin, for a controller without its own.
    cp "$SLURM_CONF" slurm.conf
    echo "required $CBM_BIN/../lib/spank_cbm.so" >plugstack.conf
    SLURM_CONF=$PWD/slurm.conf run -78 cbmbatch doctor
    has_problem plugins 'the controller does not act' JobSubmitPlugins

    add
    rm in/a1.tsa
    run -66 cbmbatch doctor "$NAME"
    has_problem inputs a1.tsa 'every node'
    run -73 cbmbatch doctor --output /proc/digis
    has_problem output 'cannot create' writable
}

@test "--gpus asks for the GRES and means cuda, and the attempt records the device that the workload names" {
    # The sandbox's GPUs run nothing, so the CPU does the work and the summary is touched up.
    hook in/a0.tsa <<'END'
[[ " $* " == *' --backend=cuda '* && $* =~ --summary\ (.*)\ --progress ]] || exit 1
summary=${BASH_REMATCH[1]}
"${0%/*}/real" "${@/#--backend=cuda/--backend=cpu}" || exit
text=$(jq '.backend = "cuda" | .device = "Card " + env.CUDA_VISIBLE_DEVICES' "$summary")
echo "$text" >"$summary"
exit
END
    add in/a0.tsa
    cbmbatch submit "$NAME" --gpus 2 --wait
    [[ $(job_field 0 1 %b) == *gpu*2 ]]
    prints 'Card 0,1' history device
    prints cuda history backend
    prints node1 history node
}

@test "--backend cuda implies a GPU, and without a device never falls back to the CPU" {
    hook in/a0.tsa <<<'export CUDA_VISIBLE_DEVICES='
    add in/a0.tsa
    run -75 cbmbatch submit "$NAME" --backend cuda --wait
    [[ $(job_field 0 1 %b) == *gpu*1 ]]
    prints unavailable view cause
}
