#!/usr/bin/env python3
"""Compiles a check of mpi.h against a table of the standard ABI's constants.

Usage: check_abi.py TABLE.tsv     with the columns name, type and value
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
PROGRAM = """#include <mpi.h>
#include <stdio.h>
#define CHECK(name, type, value) \\
    if (!_Generic(name, type: 1, default: 0) || (intptr_t)(name) != (value)) \\
        wrong++, puts(#name " should be (" #type ")" #value);
_Static_assert(sizeof(MPI_Status) == 32 && offsetof(MPI_Status, MPI_ERROR) == 8, "MPI_Status");
int main(void) { int wrong = 0; %s return wrong > 0; }
"""
# In C, the constants of a named enumeration are ints.
ENUMERATIONS = ("MPI_T_cb_safety", "MPI_T_source_order")


def check_of(name: str, c_type: str, value: str) -> str:
    if c_type in ENUMERATIONS:
        return f"(void)({c_type}){name}; CHECK({name}, int, {value})"
    return f"CHECK({name}, {c_type}, {value})"


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    with open(sys.argv[1], encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    checks = [check_of(row["name"], row["type"], row["value"]) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "abi.c"), Path(folder, "abi")
        source.write_text(PROGRAM % "\n".join(checks))
        compile_it = ["cc", "-std=c11", f"-I{INCLUDE}", str(source), "-o", str(program)]
        if not checks or subprocess.call(compile_it) != 0 or subprocess.call([program]) != 0:
            return 1
    print(f"mpi.h agrees with all {len(checks)} constants")
    return 0


if __name__ == "__main__":
    sys.exit(main())
