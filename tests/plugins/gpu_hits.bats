# A dataset with --hits, submitted with plain sbatch for a GPU.

load plugins

setup_file() { plugins_setup_file; }
teardown_file() { sandbox_down; }
setup() { plugins_setup; }
teardown() { plugins_teardown; }

@test "--cbm-gpus=1 gives the hit finder a GPU and cuda, and the backend and the counts are recorded" {
    mkdir in programs
    cbmunpack synth -o in/a.tsa --tracks 8 --write-parameters parameters &>/dev/null
    settings=(--parameters parameters --run 2391 --hits --store hits)
    cbmunpack unpack in/a.tsa "${settings[@]}" --summary direct.json
    (($(jq .hits direct.json) > 0))

    # The sandbox's GPUs run nothing, so the CPU does the work and the summary is touched up.
    cp "$CBM_BIN/cbmbatch" programs
    write_script programs/cbmunpack <<END
[[ " \$* " == *' --backend=cuda '* && \$* =~ --summary\ (.*)\ --progress ]] || exec "$CBM_BIN/cbmunpack" "\$@"
summary=\${BASH_REMATCH[1]}
"$CBM_BIN/cbmunpack" "\${@/#--backend=cuda/--backend=cpu}" || exit
text=\$(jq '.backend = "cuda" | .device = "Card " + env.CUDA_VISIBLE_DEVICES' "\$summary")
echo "\$text" >"\$summary"
END
    programs/cbmbatch add tracks in --output out "${settings[@]}"

    id=$(sbatch --parsable --hold --cbm-dataset=tracks --cbm-gpus=1 "$BATS_TEST_DIRNAME/../../jobs/unpack.sbatch")
    prints gpu:1 gres_of "$id"
    [[ $(licenses_of "$id") == *cbm_gpu* ]]
    scontrol release "$id"
    wait_until 40 queue_is_empty
    prints $'cuda\tCard 0' sql 'SELECT backend, device FROM attempts JOIN summaries USING (dataset_id, position, number)'
    prints "$(jq -r '"clusters\t\(.clusters)", "hits\t\(.hits)"' direct.json)" sql \
        "SELECT name, count FROM archive_counts WHERE name IN ('clusters', 'hits') ORDER BY name"
}
