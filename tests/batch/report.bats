# cbmbatch report. Tasks run locally.

load batch
load ../reports

setup_file() { batch_setup_file --no-slurm; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

# numbers FILTER: of the dataset's report.
numbers() {
    cbmbatch report "$NAME" --json | without_maps | jq --raw-output "$1"
}

@test "the report sums the tasks' histograms, and shows failures and outliers as text" {
    rm in/*
    local seed total
    for seed in 0 1 2 3; do
        cbmunpack synth -o in/a$seed.tsa --seed $seed --timeslices $((seed == 2 ? 1 : 3)) \
            --dead-asic 0x10008002:3 --noisy-channel 0x10008402:77 --no-sync
    done
    head -c 300000 in/a0.tsa >'in/z<img src=x>.tsa'
    age in/*
    run ! cbmbatch submit "$NAME" in --output out --readout mcbm2022 --local
    total=$(cbmbatch status "$NAME" --json | jq .digis)
    # Whatever reads a digi from here on fails. With its size and time, the output stays done.
    truncate --reference=out/a0.h5 zeros && touch --reference=out/a0.h5 zeros && mv zeros out/a0.h5

    cbmbatch report "$NAME" -o a.html --write-mask mask.par --json | without_maps >numbers.json
    prints "$total 2 3 77" jq --raw-output '[.quality.digis, (.archives[] | select(.outlier).position),
        .quality.dead_asics[].asic, .quality.noisy_channels[].channel] | join(" ")' numbers.json
    prints $'8\t77' cat mask.par
    rm out/cbmbatch/histograms/3.1.hist
    cbmbatch report "$NAME" -o a.html
    need_browser
    point_at_everything a.html
    open_page a.html
    page_shows a.html 'Tips: ' 'attempt 1: done' '4 of 5 archives done' 'truncated 1 1' 'z&lt;img src=x&gt;.tsa cut off' \
        "cbmbatch rerun $NAME" 'Outliers Position Archive' '/in/a2.tsa' 'Median rate cpu 4' 'Time line' \
        'cover 3 of the 4 archives' '1 dead ASIC' 'Digis per channel'
    prints 0 count_in a.html '<img'
}

@test "the report counts each archive once, and does without histograms that are gone" {
    add
    prints 'null 3' numbers '"\(.quality) \(.states.pending)"'
    run -66 cbmbatch report "$NAME" --write-mask mask.par
    cbmbatch submit "$NAME" --local
    cbmbatch rerun "$NAME" --local --force --only a1.tsa
    prints '0.1.hist 1.2.hist 2.1.hist' paste -sd ' ' < <(ls out/cbmbatch/histograms)
    prints "$((DIGIS[0] + DIGIS[1] + DIGIS[2])) 4 false" \
        numbers '"\(.quality.digis) \(.attempts | length) \(any(.archives[]; .outlier))"'

    rm out/a0.h5
    echo damaged >out/cbmbatch/histograms/2.1.hist
    prints "${DIGIS[1]} 1" numbers '"\(.quality.digis) \(.quality.left_out | length)"'
    run -64 cbmbatch report "$NAME" -o out/a1.h5
    rm -r out/cbmbatch/histograms
    prints 'null 2 output_missing' numbers '"\(.quality) \(.states.done) \(.causes | keys[])"'
}
