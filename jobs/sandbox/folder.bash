# The sandbox's folder. Sets DIR, its real path, and ALIAS, the name that the daemons know it by.
#
# A socket's path holds 107 bytes, and Slurm's files cannot quote every character. So a long or
# unusual DIR gets a symbolic link in /tmp as its alias, for as long as it is up.

readonly LONGEST_PLAIN_PATH=60 # leaves room for /spool/node1/node1_JOB.STEP
readonly LONGEST_PATH=400      # MariaDB's paths hold 512 bytes
readonly FOLDER_MARK=.cbm-sandbox
readonly SUBFOLDERS=(bin log run spool tmp)
readonly OWN_FILES=(admin.cnf cbm.cfg cbm-site.cfg cgroup.conf db env gres.conf hardware.cfg
    init.log my.cnf plugstack.conf slurm.conf slurmdbd.conf state)

byte_count() {
    local LC_ALL=C
    echo "${#1}"
}

folder_resolve() {
    [[ -n $1 ]] || fail "$EX_USAGE" "the folder's name is empty"
    DIR=$(realpath -m -- "$1")
    [[ $1$DIR != *[[:cntrl:]]* && $DIR != *:* ]] ||
        fail "$EX_USAGE" "${DIR@Q}: a folder with a colon or a control character cannot be on PATH"
    (($(byte_count "$DIR") <= LONGEST_PATH)) ||
        fail "$EX_USAGE" "$DIR: the path is too long for MariaDB" \
            "choose one of at most $LONGEST_PATH bytes"
}

folder_record_machine() {
    echo "$(</proc/sys/kernel/random/boot_id) $HOSTNAME" >"$DIR/run/machine"
}

# From another login node, the daemons would look dead. A reboot changes only the boot id, and a
# laptop's new network only the name.
folder_require_same_machine() {
    local boot name
    [[ -s $DIR/run/machine ]] || return 0
    read -r boot name <"$DIR/run/machine"
    [[ $name == "$HOSTNAME" || $boot == "$(</proc/sys/kernel/random/boot_id)" ]] ||
        fail "$EX_UNAVAILABLE" "$DIR is up on the machine $name" \
            "run the command there; if it no longer runs there, remove $DIR/run/machine"
}

# Opens a sandbox, and keeps other cbm-sandbox commands out of it until this one ends.
folder_open() {
    folder_resolve "$1"
    [[ -f $DIR/$FOLDER_MARK ]] || fail "$EX_NOINPUT" "$DIR is not a sandbox"
    [[ -O $DIR/$FOLDER_MARK ]] ||
        fail "$EX_NOPERM" "$DIR belongs to $(stat -c %U -- "$DIR/$FOLDER_MARK")" \
            "run the command as that user"
    exec {FOLDER_LOCK}>>"$DIR/$FOLDER_MARK"
    flock --wait 120 "$FOLDER_LOCK" ||
        fail "$EX_TEMPFAIL" "$DIR: another cbm-sandbox command is still at work"
    folder_require_same_machine
    ALIAS=$DIR
    [[ ! -e $DIR/run/alias ]] || ALIAS=$(<"$DIR/run/alias")
}

folder_create() {
    local name problem
    folder_resolve "$1"
    if [[ ! -e $DIR/$FOLDER_MARK ]]; then
        for name in "${SUBFOLDERS[@]}" "${OWN_FILES[@]}"; do
            [[ ! -e $DIR/$name ]] ||
                fail "$EX_CANTCREAT" "$DIR is not a sandbox, and its '$name' would be overwritten" \
                    "choose a new or empty folder"
        done
        problem=$(mkdir -p -- "$DIR" 2>&1 && touch -- "$DIR/$FOLDER_MARK" 2>&1) ||
            fail "$EX_CANTCREAT" "$DIR: cannot create: ${problem##*: }"
    fi
    folder_open "$DIR"
    # Whoever can write to these files can run programs as their owner.
    umask go-w
    for name in "${SUBFOLDERS[@]}"; do
        mkdir -p -- "$DIR/$name"
    done
}

folder_make_alias() {
    local LC_ALL=C holder
    folder_remove_alias
    if [[ ! $DIR =~ ^[A-Za-z0-9/._-]+$ ]] || ((${#DIR} > LONGEST_PLAIN_PATH)); then
        holder=$(mktemp -d /tmp/cbm-sandbox.XXXXXXXX) ||
            fail "$EX_CANTCREAT" "$DIR needs a short name in /tmp, which cannot be written" \
                "choose a path of at most $LONGEST_PLAIN_PATH letters, digits and /._-"
        chmod 755 "$holder"
        ALIAS=$holder/link
        ln -s -- "$DIR" "$ALIAS"
    fi
    printf '%s\n' "$ALIAS" >"$DIR/run/alias"
}

folder_remove_alias() {
    if [[ $ALIAS == /tmp/cbm-sandbox.*/link && -L $ALIAS && $ALIAS -ef $DIR ]]; then
        rm -- "$ALIAS"
        rmdir -- "${ALIAS%/link}"
    fi
    rm -f -- "$DIR/run/alias"
    ALIAS=$DIR
}

# Writes standard input to a file that only its owner can read.
write_private_file() {
    rm -f -- "$1"
    (umask 077 && cat >"$1")
}

# Prints the path of a program, passing over the wrappers of any sandbox that is on PATH.
find_program() {
    local paths path
    paths=$(PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin:/usr/libexec type -aP "$1") || return
    while read -r path; do
        [[ ! -e ${path%/*}/../$FOLDER_MARK ]] || continue
        printf '%s\n' "$path"
        return
    done <<<"$paths"
    return 1
}

# require_programs PROGRAM:PACKAGE...
require_programs() {
    local pair
    for pair; do
        find_program "${pair%:*}" >/dev/null ||
            fail "$EX_UNAVAILABLE" "${pair%:*} is not installed (Debian's package ${pair#*:})" \
                "in the source folder, 'scripts/install-packages sandbox' installs all it needs"
    done
}
