#!/usr/bin/env bats
# A text gives the same rows however it was saved, or a message with its line.

load rotate

rotate_quietly() {
    rotate "$@" 2>/dev/null
}

# reads_as CLEAN TEXT...: all take printf's escapes.
reads_as() {
    local text expected
    expected=$(printf '%b' "$1" | rotate -)
    [[ -n $expected ]]
    for text in "${@:2}"; do
        printf '%b' "$text" >in.txt
        prints "$expected" rotate_quietly in.txt || contains "not read right" "$text"
    done
}

# is_refused TEXT MESSAGE
is_refused() {
    printf '%b' "$1" >in.txt
    refuses 65 "in.txt: $2" in.txt -o out.txt
    prints in.txt ls -A
}

ROWS='0.5 1.25 -10 2.5 3\n1 2 3 4 5\n'

@test "separators, line ends, quotes and a byte order mark make no difference" {
    reads_as "$ROWS" \
        '0.5\t1.25\t-10\t2.5\t3\n1\t2\t3\t4\t5\t\n' \
        '  0.5   1.25 \t -10  2.5 3  \n 1 2 3 4 5' \
        '0.5,1.25,-10,2.5,3\r\n1,2,3,4,5\r\n' \
        '0.5, 1.25, -10, 2.5, 3,\n1, 2, 3, 4, 5,\n' \
        '0.5;1.25;-10;2.5;3\r1;2;3;4;5\r' \
        '0.5,1.25,-10,2.5,3\n1;2;3;4;5\n' \
        '\xef\xbb\xbf"0.5","1.25","-10","2.5","3"\n"1","2","3","4","5"\n' \
        '0.5\xc2\xa01.25 \xe2\x88\x9210 2.5 3\n1 2 3 4 5\n'
}

@test "numbers are read as C, Fortran and German spreadsheets write them" {
    reads_as "$ROWS" \
        '+.5 125E-2 -1.0D+01 0x1.4p1 3.\n1 2 3 4 5\n' \
        '0,5;1,25;-10;2,5;3\n1;2;3;4;5\n' \
        '0,5 1,25 -10 2,5 3\n1 2 3 4 5\n' \
        '"0,5","1,25",-10,"2,5",3\n1,2,3,4,5\n' \
        '0,5;1,25;-10;2.5;3\n1;2;3;4;5\n'
    reads_as '1 2\n0.5 1.125\n' '1\t2\n0,5\t1,125\n'
    reads_as '0 1\n' '1e-999 1\n'
}

@test "titles, headers, comments and empty rows are passed" {
    reads_as "$ROWS" \
        "Track 7 of event 2024-05-01\n\nphi theta x y z\n$ROWS\n\n" \
        "# made by hand\n% so\n! and so\n0.5 1.25 -10 2.5 3 # first\n \n// next\n1 2 3 4 5\n" \
        'sep=;\nEvent 3;;;;\nPhi (rad);Theta (rad);X [m];Y [m];Z [m]\n0.5;1.25;-10;2.5;3\n;;;;\n1;2;3;4;5\n' \
        "a b c d e\nrad rad m m m\n$ROWS"
    reads_as '0.5 1.25\n' 'Track 7\n0.5 1.25\n'
}

@test "a header's names decide which field is which column" {
    reads_as "$ROWS" \
        'x y z theta phi\n-10 2.5 3 1.25 0.5\n3 4 5 2 1\n' \
        '# theta phi x y z\n1.25 0.5 -10 2.5 3\n2 1 3 4 5\n' \
        'zenith angle\tazimuth angle\tpmt_x\tpmt_y\tpmt_z\n1.25\t0.5\t-10\t2.5\t3\n2\t1\t3\t4\t5\n' \
        ',name,phi,theta,x,y,z\n0,first one,0.5,1.25,-10,2.5,3\n1,"b,c",1,2,3,4,5\n' \
        'phi theta px py pz\n0.5 1.25 -10 2.5 3\n1 2 3 4 5\n'
    is_refused 'theta phi px py pz\n1 2 3 4 5\n' 'line 1: the header does not name'
    is_refused 'phi theta x y\n1 2 3 4\n' 'line 1: the header does not name'
    is_refused 'phi/deg theta/deg\n90 45\n' 'line 1: speaks of degrees'
}

@test "a column that may be no angle in radians is refused" {
    local heading
    for heading in cos_theta costheta 'cos(theta)' cosZen theta/pi theta^2 theta_err -theta 'theta [sr]'; do
        is_refused "phi,$heading,x,y,z\n$ROWS" "line 1: the column '${heading// /_}' may not be theta in radians"
    done
    is_refused "# phi cos_theta x y z\n$ROWS" "line 1: the column 'cos_theta'"
    is_refused "# columns: sin(phi) theta x y z\n$ROWS" "line 1: the column 'sin(phi)'"
    is_refused "phi,eta,x,y,z\n$ROWS" 'line 1: the header does not name'
    is_refused "phi (mrad),theta (mrad),x,y,z\n$ROWS" 'line 1: speaks of mrad'
    is_refused "phi theta x y z\nrad mrad m m m\n$ROWS" "line 1: the column 'theta'"
    is_refused "# angles in \xc2\xb5rad\n$ROWS" 'line 1: speaks of microradians'
    reads_as "$ROWS" "mc_phi,Track zenith angle (in rad),x,y,z\n$ROWS" \
        "phi theta x y z\n[rad] [rad] [mm] [mm] [mm]\n--- --- --- --- ---\n$ROWS"
}

@test "coordinates in different units are refused" {
    is_refused "phi,theta,x (cm),y (cm),z (m)\n$ROWS" 'line 1: y is in cm, but z is in m'
    is_refused "phi theta x y z\nrad rad mm cm cm\n$ROWS" 'line 1: x is in mm, but y is in cm'
}

@test "a first row of missing values is not taken for a title" {
    local value
    for value in NA null - '#N/A' unknown; do
        is_refused "phi,theta\n$value,$value\n1,2\n" "line 2: phi is '$value'"
    done
    is_refused 'NA NA\n1 2\n' "line 1: phi is 'NA'"
}

@test "columns that are left out, or have unknown names, draw a warning" {
    run -0 rotate - <<<$'id,phi,theta,energy\n7,0,0,5'
    contains "$output" "standard input: the output leaves out column 1 ('id') and 1 more"
    run -0 rotate - <<<$'a,b\n0,0'
    contains "$output" 'line 1 names no known column'
    run -0 rotate - <<<$'phi,theta\n0,0'
    [[ $output != *warning* ]]
}

@test "a last column that is left out may have empty cells" {
    reads_as "$ROWS" \
        'x,y,z,theta,phi,note\n-10,2.5,3,1.25,0.5,\n3,4,5,2,1,late\n' \
        'theta;phi;x;y;z;note;by\n1,25;0,5;-10;2,5;3;new;me\n2;1;3;4;5;;\n'
    reads_as '0.5 1.25\n' 'theta,phi,note\n1.25,0.5,\n'
    is_refused 'phi,theta,x,y,z\n1,2,3,4,\n' 'line 2: z is missing'
    is_refused 'id,phi,theta,note\n7,1,2,\n8,1,2\n' 'line 3: 3 fields, but line 1 has 4'
}

@test "another order of the columns is not passed over in a line that is no header" {
    is_refused '# columns: theta phi\n1 2\n' 'line 1: lists the columns in an unusual order'
    is_refused "Event 7\nx y z theta phi note\n$ROWS" 'line 2: lists the columns'
    is_refused 'theta\tphi\tnote\n1\t2\t\n' 'line 1: lists the columns'
    reads_as "$ROWS" "# columns: phi theta x y z\n$ROWS" "# x y z are turned by theta and phi\n$ROWS"
}

@test "a row that is short, long or not finite is named by its line" {
    is_refused "# c\n$ROWS\n1 2 3 4\n" 'line 5: 4 fields, but line 2 has 5'
    is_refused "${ROWS}1 2\n" 'line 3: 2 fields'
    is_refused "${ROWS}1 2 3 4 5 6\n" 'line 3: 6 fields'
    is_refused 'phi theta x y z\n1 2\n' 'line 2: 2 fields, but line 1 has 5'
    is_refused '1 2 3\n' 'line 1: 3 fields, but a row is'
    is_refused '1,2,,4,5\n' 'line 1: x is missing'
    is_refused "${ROWS}1 2 3 inf 5\n" "line 3: y is 'inf', which is not finite"
    is_refused "${ROWS}1 2 3 4 1e999\n" "line 3: z is '1e999', which is not finite"
    is_refused "${ROWS}1 2 3-4 5 6\n" "line 3: x is '3-4', which is no number"
    is_refused "$(printf '%.0s1 2\\n' {1..20})1 2\\0 3\\n" 'line 21: a zero byte'
    is_refused '1 1 1.7e308 1.7e308 1.7e308\n' 'line 1: the result is too large'
}

@test "a damaged first row is not taken for a title or a comment" {
    is_refused "nan 2 3 4 5\n$ROWS" "line 1: phi is 'nan'"
    is_refused "O.5 2 3 4 5\n$ROWS" "line 1: phi is 'O.5'"
    is_refused 'abc 0.2\n1 2\n' "line 1: phi is 'abc'"
    is_refused '0.1 abc\n1 2\n' "line 1: theta is 'abc'"
    is_refused '#DIV/0!;2\n1;2\n' "line 1: phi is '#DIV/0!'"
    is_refused 'phi\ttheta\nabout 1\t2\n1\t2\n' 'line 2: 3 fields'
}

@test "a comma that could mean two things is refused" {
    is_refused '0,5,1,25\n' 'line 1: 4 fields'
    refuses 65 'decimal commas need semicolons' in.txt
    is_refused '0,5;1,25\n0,5\n' 'line 2: 1 field'
    is_refused '0.5;1.25;1,234;2;3\n' "line 1: x is '1,234', which has a comma"
    is_refused '0,5;1,25;1;2;3\n1;2;1.234;2;3\n' "line 2: x is '1.234', which has a point"
    is_refused '0.5 1.25 1,234.5 2 3\n' "line 1: x is '1,234.5', which is no number"
}

@test "what is no table is refused, and an empty one gives a warning" {
    is_refused '\xff\xfe1\0 \0002\0' 'line 1: a zero byte'
    is_refused 'Dear colleague,\nhere are the tracks.\n' 'line 1: text, and no row'
    rm in.txt
    refuses 65 'a zero byte' /dev/zero
    refuses 65 'line 1: longer than' - < <(yes 1 | tr -d '\n')
    refuses 65 'text, and no row' - < <(yes)
    run -0 rotate - <<<'phi theta'
    [[ $output == 'track-rotate: warning: standard input: it has no rows' ]]
}

@test "of several faults far into a file, the first is reported with any number of threads" {
    tracks 30000 | sed '9000s/.*/1 2 x 4 5/; 16500s/.*/1/' >in.txt
    for threads in 1 4; do
        refuses 65 "line 9000: x is 'x'" in.txt --threads $threads
    done
}
