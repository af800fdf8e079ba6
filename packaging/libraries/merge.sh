#!/bin/sh
# usage: merge.sh RESULT ARCHIVE...
#
# Makes one archive of several, with machine code only: a linker would choke on the LTO sections of
# another release of the compiler.
set -eu

result=$1
shift
rm -rf "$result.parts"
mkdir "$result.parts"
cd "$result.parts"

count=0
for archive; do
    count=$((count + 1))
    "$OBJCOPY" --remove-section '.gnu.lto_*' --remove-section '.gnu.debuglto_*' "$archive" $count.a
done
{
    echo 'create merged'
    printf 'addlib %s\n' ./*.a
    printf 'save\nend\n'
} | "$AR" -M
mv merged "$result"
rm -r "$result.parts"
