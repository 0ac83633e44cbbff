# What an option file says about TLS is obeyed, or the connection is refused.

load ../helpers

# certificate NAME [OPENSSL_OPTION...]: NAME.pem and NAME.key, for the host of that name.
certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
        -out "$1.pem" -keyout "$1.key" "${@:2}" 2>/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    certificate authority
    certificate stranger
    for host in localhost elsewhere; do
        certificate $host -CA authority.pem -CAkey authority.key -addext "subjectAltName=DNS:$host" \
            -addext basicConstraints=CA:FALSE
    done
}

teardown_file() { SANDBOX=$BATS_FILE_TMPDIR/sandbox sandbox_down; }

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    echo 'database = { option_file = "own.cnf"; };' >own.cfg
}

# server none|HOST: has the server run without TLS, or with the certificate of that host.
server() {
    local settings=("--database-setting=ssl-"{"cert=$PWD/$1.pem","key=$PWD/$1.key"})
    [[ $1 != none ]] || settings=(--database-setting={loose-ssl=0,tls-version=})
    [[ ! -e running || $(<running) == "$1" ]] || cbm-sandbox down sandbox
    sandbox_up --no-slurm "${settings[@]}"
    echo "$1" >running
}

as_admin() {
    mariadb --defaults-file="$SANDBOX/admin.cnf" --batch --skip-column-names -e "$1"
}

# connect LINE...: runs a command with these lines after those of the sandbox's option file.
connect() {
    printf '%s\n' "$(<"$SANDBOX/my.cnf")" "$@" >own.cnf
    CBM_CONFIG=own.cfg cbmbatch migrate
}

# refused MESSAGE LINE...: the command says why, and has sent no statement.
refused() {
    local before
    before=$(as_admin "SHOW GLOBAL STATUS LIKE 'Com_stmt_prepare'")
    run -78 connect "${@:2}"
    # shellcheck disable=SC2053
    [[ $output == *$1* ]]
    prints "$before" as_admin "SHOW GLOBAL STATUS LIKE 'Com_stmt_prepare'"
}

# encrypted LINE...: the command works for an account that the server takes only with TLS.
encrypted() {
    as_admin 'ALTER USER cbm@localhost REQUIRE SSL'
    run connect "$@"
    as_admin 'ALTER USER cbm@localhost REQUIRE NONE'
    ((status == 0))
}

@test "a server without TLS is refused, however the file asks for it" {
    server none
    for line in ssl-mode={REQUIRED,required} 'ssl_mode = "REQUIRED" # comment' ssl ssl=1 \
        ssl-enforce=1 loose-ssl-mode=REQUIRED $'[cbm]\r\nssl-mode=REQUIRED\r' \
        "ssl-ca=$PWD/authority.pem" ssl-verify-server-cert; do
        refused '@(TLS|SSL)' "$line"
    done
    refused '@(TLS|SSL)' ssl-mode=VERIFY_CA "ssl-ca=$PWD/authority.pem"
    refused '@(TLS|SSL)' ssl-mode=VERIFY_IDENTITY "ssl-ca=$PWD/authority.pem"
}

@test "included files count, and one that includes itself is refused" {
    server none
    mkdir -p more
    printf '[client]\nssl-mode=REQUIRED\n' >more/tls.cnf
    refused '@(TLS|SSL)' "!include $PWD/more/tls.cnf"
    refused '@(TLS|SSL)' "!includedir $PWD/more"
    refused 'include each other' "!include $PWD/own.cnf"
}

@test "a file that does not demand TLS works without it" {
    server none
    connect ssl-mode=PREFERRED
    connect ssl-mode=REQUIRED ssl-mode=DISABLED
    connect '# ssl-mode=REQUIRED' '[mysqldump]' ssl-mode=REQUIRED
    connect ssl skip-ssl
}

@test "an unknown mode is refused, with the choices" {
    server none
    refused "unknown ssl-mode 'REQUIRE'*VERIFY_IDENTITY" ssl-mode=REQUIRE
}

@test "each mode encrypts, where the server's certificate is right" {
    server localhost
    encrypted ssl-mode=REQUIRED
    encrypted ssl=1
    encrypted ssl-mode=VERIFY_CA "ssl-ca=$PWD/authority.pem"
    encrypted ssl-mode=VERIFY_IDENTITY "ssl-ca=$PWD/authority.pem"
    run ! encrypted ssl-mode=DISABLED
}

@test "a certificate from another authority is refused" {
    server localhost
    for mode in VERIFY_CA VERIFY_IDENTITY; do
        refused '@(TLS|SSL)' ssl-mode=$mode "ssl-ca=$PWD/stranger.pem"
        refused '@(TLS|SSL)' ssl-mode=$mode
        refused '' ssl-mode=$mode ssl-verify-server-cert=0
    done
}

@test "a certificate for another host is enough only for REQUIRED" {
    server elsewhere
    encrypted ssl-mode=REQUIRED
    refused '@(TLS|SSL)' ssl-mode=VERIFY_IDENTITY "ssl-ca=$PWD/authority.pem"
    refused '@(TLS|SSL)' ssl-verify-server-cert "ssl-ca=$PWD/authority.pem"
}
