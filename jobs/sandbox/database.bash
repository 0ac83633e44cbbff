# The private MariaDB server. It has no port, only a socket under DIR.

database_require_programs() {
    require_programs mariadbd:mariadb-server-core mariadb-install-db:mariadb-server-core \
        mariadb:mariadb-client-core
}

# Sets SERVER_OPTIONS. The small sizes make it start quickly.
database_server_options() {
    SERVER_OPTIONS=(--tmpdir="$ALIAS/tmp" --innodb-log-file-size=8M --innodb-buffer-pool-size=64M
        --innodb-use-native-aio=0 --skip-name-resolve)
}

# client_options USER [PASSWORD]
client_options() {
    printf '%s\n' '[client]' host=localhost "socket=$ALIAS/run/db.socket" "user=$1" \
        ${2:+"password=$2"}
}

# The folder gets its name when it is whole, so that an interrupted `up` can be run again. Waiting
# for a busy disk after each of its empty tables would take seconds. --force lets it go on where
# the machine's name does not resolve, and --basedir where MariaDB was only unpacked.
database_install() {
    local unfinished=$ALIAS/tmp/db installer
    installer=$(realpath -- "$(find_program mariadb-install-db)")
    rm -rf -- "$unfinished"
    mkdir -m 700 -- "$unfinished"
    database_server_options
    env -i PATH="$PATH:/usr/sbin" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} \
        "$installer" --no-defaults --basedir="${installer%/*/*}" \
        --datadir="$unfinished" --force --skip-test-db --auth-root-authentication-method=socket \
        --auth-root-socket-user="$(id -un)" "${SERVER_OPTIONS[@]}" --loose-debug-no-sync \
        --loose-innodb-flush-method=nosync >>"$DIR/log/db.out" 2>&1 ||
        service_fail db "could not be set up"
    mv -- "$unfinished" "$DIR/db"
}

database_configure() {
    local option_file=${DIR//\\/\\\\}/my.cnf
    [[ -d $DIR/db ]] || database_install
    DATABASE_PASSWORD=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    client_options cbm "$DATABASE_PASSWORD" | write_private_file "$DIR/my.cnf"
    client_options "$(id -un)" | write_private_file "$DIR/admin.cnf"
    printf 'database = { option_file = "%s"; name = "cbm"; };\n' "${option_file//\"/\\\"}" \
        >"$DIR/cbm.cfg"
}

database_launch() {
    service_running db && return
    database_server_options
    service_launch db "$(find_program mariadbd)" --no-defaults --user="$(id -un)" \
        --datadir="$ALIAS/db" --socket="$ALIAS/run/db.socket" --pid-file="$ALIAS/run/db.pid" \
        --skip-networking --character-set-server=utf8mb4 "${SERVER_OPTIONS[@]}"
}

# The administrator is the owner of the sandbox, whom the server knows by the socket.
database_administer() {
    "$(find_program mariadb)" --defaults-file="$ALIAS/admin.cnf" "$@"
}

database_await() {
    service_await db database_administer -e 'DO 0'
}

database_create_account() {
    printf '%s;\n' 'CREATE DATABASE IF NOT EXISTS cbm' \
        "CREATE OR REPLACE USER cbm@localhost IDENTIFIED BY '$DATABASE_PASSWORD'" \
        'GRANT ALL ON cbm.* TO cbm@localhost' |
        database_administer --batch >>"$DIR/log/db.out" 2>&1 ||
        service_fail db "refused to create the account"
}
