# DIR/env, and the wrappers in DIR/bin for programs that no variable can direct to the sandbox.

# Prints text as one word of any POSIX shell.
shell_word() {
    printf "'%s'" "${1//\'/\'\\\'\'}"
}

# Writes a script that runs the lines on standard input and then the program, if there is one.
write_wrapper() {
    local program
    program=$(find_program "$1") || return 0
    printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$(cat)" "$(shell_word "$program")" >"$DIR/bin/$1"
    chmod +x "$DIR/bin/$1"
}

# Only --defaults-file keeps a client from reading ~/.my.cnf, which would win over ours.
write_database_wrappers() {
    local program options
    options=$(shell_word "--defaults-file=$DIR/my.cnf")
    for program in mariadb mysql mariadb-dump mysqldump mariadb-admin mysqladmin; do
        write_wrapper $program <<END
case \${1-} in
--defaults-file=* | --no-defaults) ;;
*) set -- $options "\$@" ;;
esac
END
    done
}

# These commands listen for the daemons' answers: see localhost.c.
write_slurm_wrappers() {
    local program
    for program in srun salloc sattach; do
        write_wrapper $program <<END
export LD_PRELOAD="\${LD_PRELOAD:+\$LD_PRELOAD:}$ALIAS/run/localhost.so"
END
    done
}

environment_write() {
    write_database_wrappers
    write_slurm_wrappers
    cat >"$DIR/env" <<END
# Source this file: then Slurm's commands, cbmbatch and mariadb reach the sandbox.
if [ ! "\${SLURM_CONF-}" -ef $(shell_word "$DIR/slurm.conf") ]; then
    # What was set for another cluster, such as a partition or a job, does not hold here.
    unset SLURM_CONF \$(env | sed -En 's/^(S(LURM|BATCH|ALLOC|RUN|QUEUE|INFO|CANCEL)_\w+)=.*/\1/p')
fi
unset MYSQL_HOST MYSQL_PWD MYSQL_TCP_PORT MYSQL_UNIX_PORT
export SLURM_CONF=$(shell_word "$DIR/slurm.conf")
export CBM_CONFIG=$(shell_word "$DIR/cbm.cfg")
export CBM_STATE_DIR=$(shell_word "$DIR/state")
export PATH=$(shell_word "$DIR/bin:$PROGRAM_FOLDER"):"\$PATH"
END
}
