# shellcheck shell=bash
# What the scripts share. Source it. Progress goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${DESKGRID_BUILD_DIR:-$root/build}
export DESKGRID_CONFIG_DIR=/nonexistent # this machine's config files are for its own pool

say() { echo "== $*" >&2; }

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0" >&$(($1 ? 2 : 1))
    exit "$1"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "sudo is missing, so run this as root: $*"
    fi
}

apt_get() {
    quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120 "$@"
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt-get; assuming that it has the equivalents of: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    # Lists may be absent or stale. One unreachable source need not stop the installation.
    apt_get update || true
    apt_get install -y --no-install-recommends "${missing[@]}" ||
        die "cannot install ${missing[*]}"
}

# Installs what a build needs, and any further packages named.
install_build_packages() {
    local packages=(build-essential cmake ninja-build
        libexpat1-dev liblz4-dev libmicrohttpd-dev libseccomp-dev libsodium-dev libsqlite3-dev
        libzstd-dev)
    if [[ $(uname -m) == x86_64 ]]; then packages+=(libipsec-mb-dev); fi
    install_packages "${packages[@]}" "$@"
}

install_lint_packages() {
    install_build_packages libcmocka-dev clang-format clang-tidy shellcheck pyflakes3 mypy
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# configure [FOLDER [CMAKE_OPTION]...]
configure() {
    local folder=${1:-$build_dir} generator=()
    if [[ ! -e $folder/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    quietly cmake -S "$root" -B "$folder" "${generator[@]}" "${@:2}" ||
        die "cannot configure $folder"
}

# build [FOLDER [CMAKE_OPTION]...]
build() {
    local folder=${1:-$build_dir}
    say "Building in $folder"
    configure "$folder" "${@:2}"
    quietly cmake --build "$folder" --parallel "$(nproc)" || die "the build failed"
}

# Whether a script's arguments call for no build and no root.
only_asks() { [[ " $* " =~ \ (-h|--help|--list|--print)\  ]]; }

# Runs a Python program that uses bench/lab.py, as root and after a build.
run_in_lab() {
    local python=(env PYTHONPATH="$root/bench" NETLAB="${NETLAB:-lab}"
        python3 -B "$@" --build "$build_dir")
    if only_asks "$@"; then exec "${python[@]}"; fi
    install_build_packages python3 procps iproute2 ethtool nftables
    build "$build_dir"
    if ((EUID == 0)); then exec "${python[@]}"; fi
    trap 'as_root chown -R "$EUID" "$build_dir/bench"' EXIT
    as_root "${python[@]}"
}
