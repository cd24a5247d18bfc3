# shellcheck shell=sh
# Starts every script that the tools run in a sandbox. Rust's `own_folder` names the same folder.
own=$HOME/.sandbox-tools
PATH=$own/python/bin:$own/node/bin:$PATH

# Takes a program, and the Debian package that has it.
need() {
  command -v "$1" >/dev/null || missing "$1" "Debian's package $2"
}

missing() {
  echo "the sandbox has no $1. Install $2 in its image or, if it has none, on its host." \
    "Soundstage's images/desktop has all that the tools need" >&2
  exit 127
}
