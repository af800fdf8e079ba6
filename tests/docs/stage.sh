# shellcheck shell=bash
# What the pages take for granted. test_blocks.py sources this in a page's empty home.
set -eEo pipefail
trap 'echo "this failed: $BASH_COMMAND" >&2' ERR

python3 -c 'import fcntl, socket, struct
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))' # SIOCSIFFLAGS, IFF_UP
ln -s "$SOURCES/examples" "$SOURCES/docs" .
ln -s "$BUILD" build
mkdir bin
jobs_depend_on_speed=
PATH=$HOME/bin:$BUILD/bin:$PATH

wait_until() { until "$@"; do sleep 0.02; done; }

program() { # PATH LINE
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

pool() {
    deskgrid up --name ash --slots 4
    for name in elm fir oak; do
        deskgrid-slave --background --state "$HOME/$name" --name $name --slots 4 --dedicated \
            --label gpu --join "$(deskgrid invite slave)"
    done
}

mpi_programs() {
    cp build/examples/jacobi jacobi
    cp build/examples/jacobi solver
}

# shellcheck disable=SC2016 # these programs expand their own variables
task_programs() {
    program render 'echo "frame $DESKGRID_TASK" | tee "frame-$DESKGRID_TASK.png"'
    program align 'test $# = 2'
    program ocr 'cat "$1"'
    program try 'test $# = 1'
    program simulate :
    printf 'echo one\necho two\n' >commands.txt
    printf 'BRCA1\nHLA A\n' >genes.txt
    touch scene.dat page.png
}

# Runs at the start of PAGE, and before each block of PAGE:SECTION.
prepare() {
    case $1 in
    backup)
        deskgrid up
        deskgrid-master --state ~/pool --listen 127.0.0.1:0 --background
        ;;
    backup:restoring) deskgrid down; rm -r .local ;;
    batch-systems | configuration | dashboard | owners) deskgrid up ;;
    security)
        mkdir miniconda3 scratch
        deskgrid up
        deskgrid-slave --background --join "$(deskgrid invite slave)"
        ;;
    jobs) pool; mpi_programs; task_programs ;;
    job-options) pool; task_programs; deskgrid submit true ;;
    xml) pool; task_programs; echo '<job><command program="./render"/></job>' >render.xml ;;
    minimpiexec)
        mpi_programs
        printf 'elm:4\noak:4\n' >hosts
        # shellcheck disable=SC2016
        program bin/ssh 'for line; do :; done; exec sh -c "$line"'
        ;;
    mpi | placement | sites) pool; mpi_programs ;;
    resources) pool; mpi_programs; jobs_depend_on_speed=yes ;;
    tasks)
        pool; task_programs
        program bin/pkg-config "echo '-I$SOURCES/include'"
        ;;
    esac
}

# Sources a step, with values for the words that a reader would replace.
perform() { # FILE
    echo "-- the block at line ${1##*/}" >&2
    if grep -q TOKEN "$1"; then sed -i "s/TOKEN/$(deskgrid invite slave)/" "$1"; fi
    if grep -q CARD "$1"; then sed -i "s|CARD|$(head -n 1 other-terminal)|" "$1"; fi
    # shellcheck source=/dev/null
    source "$1"
}

record() { # FILE
    # shellcheck source=/dev/null
    source "$1" >"$1.out" 2>&1
}

start() { # FILE
    bash "$1" >other-terminal &
    wait_until test -s other-terminal
}

check_jobs() {
    [[ ! $jobs_depend_on_speed ]] || return 0
    [[ -e .config/deskgrid/master && -e .local/state/deskgrid/pool/master/pid ]] || return 0
    for job in $(deskgrid jobs --xml | sed -n 's/^ *<job id="\([0-9]*\)".*/\1/p'); do
        deskgrid wait --quiet "$job"
    done
}
