# What the tests of streams share. Everything listens on loopback, on a free port.

load unpack_helpers

export LOOPBACK='tcp://127.0.0.1:*'
export CBM_SHARE_KEY=00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff

setup_file() {
    export RUN=$BATS_FILE_TMPDIR/run.tsa EXPECTED=$BATS_FILE_TMPDIR/expected.h5
    synth "$RUN" --timeslices 12
    unpack "$RUN" -o "$EXPECTED" --backend reference 2>/dev/null
}

teardown() {
    local pid
    for pid in $(jobs -p); do
        kill -KILL "$pid" 2>/dev/null || true
    done
}

# start NAME COMMAND...: in the background, with NAME.out and NAME.err. Its id is in $!.
start() {
    "${@:2}" >"$1.out" 2>"$1.err" 3>&- &
}

# listen COMMAND...: starts a command that prints its address. Sets $SERVER and $ADDRESS.
listen() {
    rm -f server.out
    start server "$@"
    export SERVER=$!
    wait_until 30 grep -q :// server.out
    ADDRESS=$(<server.out)
    export ADDRESS
}

# ends_with CODE PID
ends_with() {
    local code=0
    wait "$2" || code=$?
    ((code == $1)) || { echo "exit code $code instead of $1" && cat ./*.err && return 1; } >&2
}

peer() {
    /usr/bin/python3 -B "$ROOT/tests/unpack/zmq_peer.py" "$@"
}

need_zmq() {
    /usr/bin/python3 -c 'import zmq' 2>/dev/null || skip "pyzmq is not installed"
}

same_digis() {
    cmp <(cbmunpack dump "$1") <(cbmunpack dump "$2")
}
