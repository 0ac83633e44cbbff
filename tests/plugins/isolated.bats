# What needs root and other users: the firewall, the sweep of shared memory, and dropped rights.
# The sandbox runs in network, mount and IPC namespaces of its own, with a new /dev/shm. So this
# also shows that it works on a machine without a network.
# shellcheck disable=SC2016

load plugins

readonly OWNER=65534 OTHER=1

setup_file() {
    export SKIP='needs root, and namespaces with nftables'
    ((EUID == 0)) && unshare --net --mount --ipc nft 'add table inet probe' || return 0
    SKIP=

    # Other users must reach the programs and the sandbox.
    TOP=$(mktemp -d /tmp/cbm-test.XXXXXX)
    export TOP SANDBOX=$TOP/sandbox
    chmod 755 "$TOP"
    mkdir -m 1777 "$TOP/work"
    (umask 022 && mkdir "$TOP"/{bin,lib} &&
        cp -r "$CBM_BIN"/{cbm-*,cbmbatch} "$TOP/bin" && cp -r "$CBM_BIN"/../lib/{cbm-sandbox,*_cbm.so} "$TOP/lib")
    chmod -R go+rX "$TOP"/{bin,lib}

    unshare --net --mount --ipc sh -ec 'mount -t tmpfs none /dev/shm; ip link set lo up
        ip route add local 192.0.2.0/24 dev lo; touch "$0/ready"; exec sleep 900' "$TOP" >/dev/null 3>&- &
    export HOLDER=$!
    wait_until 20 test -e "$TOP/ready"
    (umask 022 && inside "$TOP/bin/cbm-sandbox" up "$SANDBOX")
    # shellcheck source=/dev/null
    source "$SANDBOX/env"
    cp "$SANDBOX/cbm-site.cfg" "$TOP"
}

teardown_file() {
    [[ -z $SKIP ]] || return 0
    inside "$TOP/bin/cbm-sandbox" down "$SANDBOX" || true
    kill "$HOLDER"
    rm -rf "$TOP"
}

setup() {
    [[ -z $SKIP ]] || skip "$SKIP"
    cd "$(mktemp -d "$TOP/work/XXXX")" || return
    chmod 777 .
}

teardown() {
    [[ -z $SKIP ]] || return 0
    touch go
    wait_until 40 prints '' inside squeue --noheader
    cp "$TOP/cbm-site.cfg" "$SANDBOX"
    cat "$SANDBOX/log/cbm.log"
}

inside() {
    nsenter --target "$HOLDER" --net --mount --ipc --wd="$PWD" "$@"
}

# as UID COMMAND...
as() {
    inside setpriv --reuid="$1" --regid="$1" --init-groups "${@:2}"
}

# For `hold` and `release`.
srun() { as $OWNER timeout 60 srun "$@"; }
squeue() { inside squeue "$@"; }

owner_job() {
    srun --quiet "$@"
    wait_until 40 prints '' squeue --noheader --states=COMPLETING
}

# reaches UID ADDRESS: sends a packet to a listener of that address.
reaches() {
    as "$1" /usr/bin/python3 -c '
import socket, sys
family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
listener, sender = (socket.socket(family, socket.SOCK_DGRAM) for _ in range(2))
listener.bind((sys.argv[1], 0))
listener.settimeout(5)
try:
    sender.sendto(b"hello", listener.getsockname())
    print(listener.recv(5).decode())
except PermissionError:
    print("rejected")' "$2"
}

@test "the firewall is off unless it is configured" {
    hold first --cbm-hardware=W0F0
    running first
    prints '' inside nft list ruleset
    prints hello reaches $OTHER 192.0.2.1
}

@test "while a job runs, only its user reaches its boards" {
    set_site boards '{ init_program = "run/init-boards"; firewall = true; }'
    hold first --cbm-hardware='W0F[0-1]'
    hold second --cbm-hardware=W0F5
    running first
    running second
    prints hello reaches $OWNER 192.0.2.2
    prints rejected reaches $OTHER 192.0.2.2
    prints rejected reaches 0 192.0.2.1
    prints hello reaches $OTHER 192.0.2.3
    inside env -i SLURM_CONF="$SLURM_CONF" SLURMD_NODENAME=node1 SLURM_JOB_ID="$(<first)" \
        "$TOP/bin/cbm-prolog"
    prints hello reaches $OWNER 192.0.2.2
    release first
    prints hello reaches $OTHER 192.0.2.2
    prints rejected reaches $OTHER 192.0.2.6
    release second
    prints '' inside nft list ruleset
}

@test "the firewall takes IPv6 addresses" {
    inside ip address add 198.51.100.1/32 dev lo # or glibc would resolve only IPv6 addresses
    inside ip address add 2001:db8::1/128 dev lo nodad || skip 'this kernel has no IPv6'
    sed 's/192.0.2./2001:db8::/' "$SANDBOX/hardware.cfg" >hardware.cfg
    set_site inventory "\"$PWD/hardware.cfg\""
    set_site boards '{ firewall = true; }'
    hold first --cbm-hardware=W0F0
    running first
    prints hello reaches $OWNER 2001:db8::1
    prints rejected reaches $OTHER 2001:db8::1
}

@test "a firewall that cannot be set refuses the job, and holds its boards no longer" {
    hold first --cbm-hardware=W0F0
    running first
    set_site boards '{ firewall = true; }'
    for hook in epilog prolog epilog; do
        inside setpriv --bounding-set=-net_admin --inh-caps=-net_admin env -i SLURM_CONF="$SLURM_CONF" \
            SLURMD_NODENAME=node1 SLURM_JOB_ID="$(<first)" "$TOP/bin/cbm-$hook"
    done
    grep -q "job=$(<first) .*outcome=refused .*firewall: .*not permitted" "$SANDBOX/log/cbm.log"
    prints '' ls "$SANDBOX/spool/cbm-node1/jobs"
}

@test "a user's unused segments go with their last job, if the site wants that" {
    segments() {
        echo "$(inside find /dev/shm -maxdepth 1 ! -type d -printf '%f\n' | sort | xargs) /" \
            "$(inside awk 'NR > 1 { print $4 }' /proc/sysvipc/shm | sort | xargs)"
    }
    as $OWNER sh -c 'touch /dev/shm/unused; ln -s $PWD/target /dev/shm/link; touch target; ipcmk -M 1'
    as $OTHER sh -c 'touch /dev/shm/foreign; ipcmk -M 2'
    as $OWNER /usr/bin/python3 -c '
import ctypes, os, sys, time
libc = ctypes.CDLL(None)
libc.shmat(libc.shmget(0, 3, 0o600), None, 0)
given, record = libc.shmget(0, 4, 0o600), (ctypes.c_uint * 64)()
libc.shmctl(given, 2, record) # IPC_STAT
record[1] = int(sys.argv[1])  # shm_perm.uid
libc.shmctl(given, 1, record) # IPC_SET
opened, mapped = (os.open("/dev/shm/" + name, os.O_CREAT | os.O_RDWR) for name in ("open", "mapped"))
libc.mmap(None, 4096, 1, 1, mapped, 0)
os.close(mapped)
open("attached", "w").close()
while not os.path.exists("go"):
    time.sleep(0.05)' $OTHER 3>&- &
    wait_until 20 test -e attached

    owner_job --nodelist=node1 true
    prints 'foreign link mapped open unused / 1 2 3 4' segments
    set_site shared_memory '{ folder = "/dev/shm/cbm-%n"; sweep = true; }'
    hold first --nodelist=node1
    running first
    owner_job --nodelist=node1 true
    prints 'foreign link mapped open unused / 1 2 3 4' segments
    release first
    prints 'foreign link mapped open / 2 3 4' segments
    [[ -e target ]]
}

@test "a link or folder that a user has planted is not used" {
    set_site shared_memory '{ folder = "/dev/shm/planted/"; }'
    mkdir -p precious/1
    for plant in "ln -s $PWD/precious" mkdir; do
        # shellcheck disable=SC2086
        as $OTHER $plant /dev/shm/planted
        prints "700 $OWNER $OWNER" owner_job --cbm-skip-init sh -c 'stat -c "%a %u %g" $CBM_SHM_DIR'
        prints 'directory 0' inside stat -c '%F %u' /dev/shm/planted
        inside rmdir /dev/shm/planted
    done
    prints 1 ls precious
}

@test "the attempt is closed with the user's rights" {
    write_script cbmbatch <<<"echo \$(id -u) \$(id -ru) \$(id -G) \$3 >'$PWD/call'"
    chmod 755 cbmbatch
    set_site cbmbatch "\"$PWD/cbmbatch\""
    owner_job --cbm-skip-init sh -c 'touch $CBM_SHM_DIR/note; exit 1' || true
    prints "$OWNER $OWNER $(id -G $OWNER) FAILED" cat call
}
