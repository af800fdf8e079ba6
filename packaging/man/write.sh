#!/bin/sh
# usage: write.sh FOLDER VERSION PROGRAM...
#
# Writes a man page for each program, and for each command of deskgrid. It is the --help, followed
# by NAME.roff from this folder if there is one.
set -eu

export DESKGRID_CONFIG_DIR=/nonexistent
here=$(dirname "$0")
folder=$1
version=$2
shift 2
date=$(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)

write_page() { # NAME COMMAND...
    name=$1
    shift
    help=$("$@" --help)
    case $name in
    deskgrid-slave-static) extra=deskgrid-slave ;;
    minimpicxx) extra=minimpicc ;;
    *) extra=$name ;;
    esac
    {
        printf '%s\n' "$help" |
            awk -v name="$name" -v version="$version" -v date="$date" -f "$here/from_help.awk"
        if [ -e "$here/$extra.roff" ]; then
            cat "$here/$extra.roff"
        else
            printf '.SH SEE ALSO\n.BR deskgrid (1)\n'
        fi
    } >"$folder/$name.1"
}

rm -rf "$folder"
mkdir "$folder"
for program; do
    if [ "${program##*/}" = deskgrid ]; then
        for command in $("$program" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p'); do
            write_page "deskgrid-$command" "$program" "$command"
        done
    fi
    write_page "${program##*/}" "$program"
done
