# What the tests of reports share.

load unpack_helpers
load ../reports

# Both sides, the ends of modules and ASICs, and inputs of either parity.
# shellcheck disable=SC2034,SC2054 # for the tests; the commas belong to the options
FAULTS=(--dead-asic 0x10008002:3,0x10018412:12 --dead-asic 0x10028812:8
    --noisy-channel 0x10008002:1500,0x10008402:0,0x10008402:1024,0x10008412:2047,0x10018002:1152)

# report NAME.json ARGUMENT...: keeps the numbers, without the maps, on which jq is slow.
report() {
    cbmunpack report --json "${@:2}" >"$1.whole" && without_maps <"$1.whole" >"$1"
}

# faults FILE.json: those that synth has planted or a report has found, in one form.
faults() {
    json "$1" '[(.dead_asics[] | "\(.address):asic\(.asic)"),
        (.noisy_channels[] | "\(.address):\(.channel)")] | sort | join(" ")'
}

# many_modules N: a readout with that many, each side on a link of its own.
many_modules() {
    printf 'numAsicsPerFeb: 8\nmodules:\n'
    seq 0 $(($1 - 1)) | awk '{ printf "  - {address: %d, type: 0}\n",
        268435458 + 16 * int($1 / 120) + 1024 * int($1 % 120 / 10) + 32768 * ($1 % 10) }'
    echo components:
    seq 0 $((2 * $1 - 1)) | awk '{ printf "  - {equipmentId: %d, feb2module: [[%d]], " \
        "feb2moduleSide: [[%d]], febIsPulser: [[n]]}\n", $1, $1 / 2, $1 % 2 }'
    echo elinks:
    seq 0 7 | awk '{ printf "  - {toFeb: 0, toAsicFebA: %d, toAsicFebB: %d}\n", $1, 7 - $1 }'
}
