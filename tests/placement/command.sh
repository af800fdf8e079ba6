#!/bin/sh
# Runs "deskgrid place" on files as a user saves them. The argument is the program.
set -eux
deskgrid=$1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

printf '\357\273\277host;ash;elm;oak\r\nash;0;120,5;900\r\nelm;130;0;\r\noak;880;950;0\r\n' >table
echo '0 -> 1 2' >plan
"$deskgrid" place --latency table --plan plan --iterations 1000 >mapping 2>log
printf '0 ash\n1 elm\n' | diff - mapping
grep 'cost 241$' log

echo '1 -> two' >>plan
if "$deskgrid" place --latency table --plan plan 2>log; then
    exit 1
fi
grep 'plan.*line 2' log
