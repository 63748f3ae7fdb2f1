#!/bin/sh
# Names everything that the machine lacks, before anything is installed.
missing=0
lacks() {
    echo "Missing: $1" >&2
    missing=1
}

if ! "$PYTHON" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
    lacks "Python 3.11 to 3.13 as '$PYTHON'. Install it, or name one: make run PYTHON=python3.11"
elif ! "$PYTHON" -c 'import ensurepip, sqlite3, venv' 2>/dev/null; then
    lacks "Python's venv and sqlite3 modules. On Debian or Ubuntu: apt install python3-venv"
fi

# MeetEval has no wheels, so installing it compiles it.
if ! ls -d .venv/lib/*/site-packages/meeteval >/dev/null 2>&1; then
    compiler=${CXX:-c++}
    if ! command -v "${compiler%% *}" >/dev/null; then
        lacks "a C++ compiler, to build MeetEval. On Debian or Ubuntu: apt install g++"
    fi
    headers=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)
    if [ -n "$headers" ] && [ ! -f "$headers/Python.h" ]; then
        lacks "Python's headers, to build MeetEval. On Debian or Ubuntu: apt install python3-dev"
    fi
fi

if ! command -v git >/dev/null; then
    lacks "git, which DVC needs. On Debian or Ubuntu: apt install git"
elif ! git rev-parse --git-dir >/dev/null 2>&1; then
    lacks "a git repository, which DVC needs. Clone the project, or run: git init"
fi

free_gb=$(df -Pk . | awk 'NR == 2 { print int($4 / 1048576) }')
if [ ! -d .venv ] && [ "$free_gb" -lt 10 ]; then
    lacks "disk space: $free_gb GB are free here, and the packages and the demo take up to 10."
fi
exit $missing
