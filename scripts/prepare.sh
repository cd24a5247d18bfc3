# shellcheck shell=bash
# Installs what the tests and the linters need. Source it from the top of the repository.

# Takes pairs of a program and the Debian package that has it, and installs those that are missing.
need_programs() {
  local packages=() programs=()
  while (($#)); do
    if ! PATH="$PATH:/usr/sbin:/sbin" command -v "$1" >/dev/null; then
      programs+=("$1")
      packages+=("$2")
    fi
    shift 2
  done
  ((${#packages[@]} == 0)) || install_packages "${programs[*]}" "${packages[@]}"
}

install_packages() {
  local wanted=$1 elevate=()
  shift
  ((EUID == 0)) || elevate=(sudo)
  if ! command -v apt-get >/dev/null || ! "${elevate[@]}" true; then
    echo "Install these with your package manager, then try again: $wanted" >&2
    return 1
  fi
  "${elevate[@]}" apt-get update -qq
  "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

has_recent_node() {
  node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2019 ? 1 : 0)'
}

# The pinned Node clients, into tests/clients/node_modules.
need_node_packages() {
  local installed=tests/clients/node_modules/.installed-from
  cmp -s tests/clients/package-lock.json "$installed" && return
  npm ci --prefix tests/clients --ignore-scripts --no-audit --no-fund
  cp tests/clients/package-lock.json "$installed"
}

# The pinned linters, into .tools/python.
need_python_tools() {
  cmp -s scripts/tools.txt .tools/python/installed-from && return
  python3 -c 'import ensurepip' 2>/dev/null || install_packages "Python's venv module" python3-venv
  python3 -m venv --clear .tools/python
  .tools/python/bin/pip install --quiet --requirement scripts/tools.txt
  cp scripts/tools.txt .tools/python/installed-from
}
