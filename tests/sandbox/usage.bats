# The command line of cbm-sandbox.

load ../helpers

setup() {
    mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" || return
}

# refused CODE TEXT ARGUMENT...
refused() {
    run "-$1" --separate-stderr cbm-sandbox "${@:3}"
    [[ -z $output && ${stderr-} == *"$2"* ]]
}

@test "--help has examples, and --version is that of the suite" {
    run -0 cbm-sandbox --help
    [[ $output == *Examples:* ]]
    version=$(cbmbatch --version)
    prints "cbm-sandbox ${version#* }" cbm-sandbox --version
}

@test "a wrong command line is refused before anything is made" {
    refused 64 'usage:'
    refused 64 "unknown command 'restart'" restart box
    refused 64 'up needs one folder' up
    refused 64 'up needs one folder' up one two
    refused 64 'name is empty' up ''
    refused 64 'unknown option --no-slrum' up box --no-slrum
    refused 64 '--no-slurm is an option of up' down box --no-slurm
    refused 64 'KEY=VALUE' up box --slurm-setting
    refused 64 'KEY=VALUE' up box --slurm-setting MinJobAge
    refused 64 'stop needs a folder and a service' stop box
    refused 64 "unknown service 'node3'" stop box node3
    prints '' ls -A
}

@test "a path that cannot work is refused with the reason" {
    refused 64 'colon' up a:b
    refused 64 'control character' up $'a\nb'
    refused 64 'too long' up "$(printf 'folder/%.0s' {1..60})"
    prints '' ls -A
    touch file
    refused 73 'cannot create' up file/box
}

@test "a folder that is no sandbox is left as it is" {
    echo mine >./env
    refused 73 "'env' would be overwritten" up .
    refused 66 'is not a sandbox' down .
    refused 66 'is not a sandbox' stop absent db
    prints env ls -A
    prints mine cat env
}
