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
  "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# What scripts/with-engine needs, and the helpers that map subordinate ids.
need_engine() {
  need_programs dockerd docker.io docker-registry docker-registry mmdebstrap mmdebstrap newuidmap uidmap
  need_programs runsc runsc
  # A package of its own since Debian 13.
  need_programs docker docker-cli
  need_busybox
}

need_busybox() {
  if [[ ! -x /bin/busybox ]] || ldd /bin/busybox &>/dev/null; then
    install_packages "a static /bin/busybox" busybox-static
  fi
}

# What the SQL engine is compared with. The tests start a server of their own.
need_postgres() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_packages "PostgreSQL 15 or later" postgresql
}

# Takes a tar file and options for mmdebstrap. Unless the file exists, makes it a root filesystem of this machine's
# release, from this machine's apt sources.
bootstrap() (
  local tar=$1 release sources
  shift
  mkdir -p "${tar%/*}"
  exec 9>"$tar.lock"
  flock 9
  [[ ! -e $tar ]] || return 0
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016
  sources=$(apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' |
    grep -E " $release(-updates|-security)? main\$" | sort -u)
  echo "Making $tar, once" >&2
  # Its own mount namespace, so that an interrupted run leaves nothing mounted.
  unshare --mount mmdebstrap --quiet --format=tar "$@" "$release" "$tar.part" - <<<"$sources"
  mv "$tar.part" "$tar"
)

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

# Python 3.13 and gh, which Debian 12 lacks, into .tools/conda.
need_conda_packages() {
  cmp -s tests/clients/conda.txt .tools/conda/installed-from && return
  rm -rf .tools/conda .tools/wheels .tools/clients.tar
  (umask 022 && micromamba create --yes --quiet --prefix "$PWD/.tools/conda" --override-channels \
    --channel conda-forge --file tests/clients/conda.txt)
  cp tests/clients/conda.txt .tools/conda/installed-from
}

# Takes a folder in .tools and a list of conda-forge's packages, and makes it hold those.
need_conda_folder() (
  local prefix=.tools/$1 list=$2
  cmp -s "$list" "$prefix/installed-from" && return
  rm -rf "$prefix"
  umask 022
  micromamba create --yes --quiet --prefix "$PWD/$prefix" --override-channels --channel conda-forge --file "$list"
  cp "$list" "$prefix/installed-from"
)

# nginx and Traefik, into .tools/proxies. Debian's nginx would start as a service of this machine's.
need_proxies() {
  need_conda_folder proxies tests/clients/proxies/conda.txt
}

# What scripts/with-cluster needs. Kubernetes goes into .tools/cluster.
need_cluster() {
  [[ -x /usr/lib/cni/bridge ]] || install_packages "the CNI plug-ins, in /usr/lib/cni" containernetworking-plugins
  need_programs ctr containerd socat socat
  need_conda_folder cluster tests/cluster/conda.txt
}

# OpenHands' SDK and agent server, into .tools/openhands: a folder for the PYTHONPATH of conda's Python.
need_openhands() (
  local python=.tools/conda/bin/python3 wanted=tests/clients/openhands/requirements.txt
  cmp -s "$wanted" .tools/openhands/installed-from && return
  rm -rf .tools/openhands .tools/installer
  umask 022
  "$python" -m pip install --quiet --root-user-action ignore --target .tools/installer uv==0.14.0
  .tools/installer/bin/uv pip install --quiet --no-deps --python "$python" --target .tools/openhands -r "$wanted"
  rm -r .tools/installer
  # The tests cannot write there, so this compiles what they import.
  env -i HOME="$PWD/.tools/openhands" PYTHONPATH=.tools/openhands LITELLM_LOCAL_MODEL_COST_MAP=True \
    LOG_LEVEL=ERROR OPENHANDS_SUPPRESS_BANNER=1 "$python" -c 'import openhands.agent_server.api, openhands.workspace'
  cp "$wanted" .tools/openhands/installed-from
)

# Node 24 and llama.cpp into .tools/agents, and OpenClaw into .tools/openclaw.
need_agents() (
  local openclaw=openclaw@2026.9.6
  [[ $(cat .tools/openclaw/installed-from 2>/dev/null) != "$openclaw $(cat tests/agents/conda.txt)" ]] || return 0
  rm -rf .tools/agents .tools/openclaw
  umask 022
  micromamba create --yes --quiet --prefix "$PWD/.tools/agents" --override-channels --channel conda-forge \
    --file tests/agents/conda.txt
  local with_node=(env "PATH=$PWD/.tools/agents/bin:$PATH")
  "${with_node[@]}" npm install --prefix .tools/openclaw --ignore-scripts --no-audit --no-fund "$openclaw"
  # Its first launch finishes the install.
  "${with_node[@]}" HOME="$PWD/.tools/openclaw" node .tools/openclaw/node_modules/openclaw/openclaw.mjs agent --help \
    >/dev/null
  echo "$openclaw $(cat tests/agents/conda.txt)" >.tools/openclaw/installed-from
)

# The real coding agents, into .tools/coding, laid out as by `npm install --global`.
need_coding_agents() (
  local lock=tests/agents/coding/package-lock.json out=.tools/coding
  cmp -s $lock $out/installed-from && return
  rm -rf $out
  umask 022
  mkdir -p $out/bin $out/lib
  cp tests/agents/coding/package*.json $out/lib
  npm ci --prefix $out/lib --ignore-scripts --no-audit --no-fund
  # What their install scripts would do, which also run them.
  (
    cd $out/lib/node_modules || exit
    arch=$(node -p process.arch)
    ln -f "@anthropic-ai/claude-code-linux-$arch/claude" @anthropic-ai/claude-code/bin/claude.exe
    ln -f "opencode-linux-$arch/bin/opencode" opencode-ai/bin/opencode.exe
  )
  ln -sr $out/lib/node_modules/.bin/{claude,codex,gemini,opencode} $out/bin
  cp $lock $out/installed-from
)

# A language model for llama.cpp, as .tools/model.gguf. It fails where no model hub can be reached.
has_small_model() {
  [[ ! -e .tools/model.gguf ]] || return 0
  python3 -m venv --clear .tools/converter &&
    .tools/converter/bin/pip install --quiet --requirement tests/agents/requirements.txt &&
    .tools/converter/bin/python tests/agents/small_model.py .tools/model.gguf &&
    rm -r .tools/converter
}

# The pinned Python clients, into .tools/wheels: for the system's Python, and for conda's if that is installed.
need_wheels() {
  local python
  cmp -s tests/clients/requirements.txt .tools/wheels/installed-from && return
  /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || install_packages "Python's venv module" python3-venv
  rm -rf .tools/wheels
  for python in /usr/bin/python3 .tools/conda/bin/python3; do
    [[ -x $python ]] || continue
    "$python" -m venv --clear .tools/downloader
    .tools/downloader/bin/pip download --quiet --only-binary :all: --dest .tools/wheels \
      --requirement tests/clients/requirements.txt
  done
  rm -rf .tools/downloader
  cp tests/clients/requirements.txt .tools/wheels/installed-from
}

# E2B's SDK for the system's Python, into .tools/e2b. Its pins are its own, since they clash with the other clients'.
need_e2b() (
  cmp -s tests/clients/e2b/requirements.txt .tools/e2b/installed-from && return
  /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || install_packages "Python's venv module" python3-venv
  umask 022
  /usr/bin/python3 -m venv --clear .tools/e2b
  .tools/e2b/bin/pip install --quiet --no-deps --only-binary :all: --requirement tests/clients/e2b/requirements.txt
  cp tests/clients/e2b/requirements.txt .tools/e2b/installed-from
)

# An image with the clients, as .tools/clients.tar. It has conda's in /opt/conda if those are installed.
need_clients_image() (
  local hooks=()
  umask 022
  [[ ! -d .tools/conda ]] || hooks=(--customize-hook='copy-in .tools/conda /opt')
  bootstrap .tools/clients.tar --variant=essential "${hooks[@]}" --dpkgopt='path-exclude=/usr/share/doc/*' \
    --include=ca-certificates,curl,default-jre-headless,git,nodejs,python3-venv
)

# The MCP client and Playwright into .tools/mcp, and beside them a wheel of DuckDB for the agent to install.
need_tool_clients() (
  local pins=tests/clients/tools/requirements.txt
  cmp -s $pins .tools/mcp/installed-from && return
  umask 022
  /usr/bin/python3 -m venv --clear .tools/mcp
  .tools/mcp/bin/pip install --quiet --no-compile --no-deps --requirement <(grep -v ^duckdb $pins)
  .tools/mcp/bin/pip download --quiet --dest .tools/mcp/wheels --requirement <(grep ^duckdb $pins)
  cp $pins .tools/mcp/installed-from
)

# Builds the Dockerfiles in images/ on a local Debian, and keeps the desktop's files in .tools/images/root. They run as
# one stage, since storing a layer takes as long as making it.
# Buildah needs no daemon, and the tests' engine has no network.
need_built_images() (
  local out=$PWD/.tools/images store=/etc/ssl/certs/ca-certificates.crt name base settings=()
  cat images/*/Dockerfile | cmp -s - "$out/installed-from" && return
  umask 022
  bootstrap .tools/debian.tar --variant=apt
  rm -rf "$out"
  mkdir -p "$out/root"
  build() { buildah --root "$out/store" --runroot "$out/run" --storage-driver vfs "$@"; }
  # Downloads trust what this machine trusts.
  for name in MAMBA_SSL_VERIFY NODE_EXTRA_CA_CERTS PIP_CERT; do settings+=(--env "$name=/etc/ssl/machine.crt"); done
  base=$(build from scratch)
  build add --quiet "$base" .tools/debian.tar /
  build copy --quiet "$base" "$(command -v micromamba)" /bin/micromamba
  build copy --quiet "$base" $store /etc/ssl/machine.crt
  build config "${settings[@]}" --env PATH=/usr/local/bin:/usr/sbin:/usr/bin "$base"
  build commit --quiet --rm "$base" base >/dev/null
  {
    cat images/standard/Dockerfile
    sed '1,/^FROM/d' images/desktop/Dockerfile
    echo 'RUN cp --archive /bin /etc /lib* /opt /root /sbin /tmp /usr /var /mnt'
    # Its build launches it, which is all that is tested.
    sed '1,/^FROM/d' images/openclaw/Dockerfile
    # Only the last stage is stored.
    printf '%s\n' 'FROM scratch' 'LABEL empty=true'
  } >"$out/Dockerfile"
  build bud --isolation chroot --pull-never --skip-unused-stages=false --volume "$out/root:/mnt" \
    --build-arg BASE=base --build-arg MICROMAMBA=base --file "$out/Dockerfile" images &>"$out/log" ||
    { tail -n 30 "$out/log" >&2 && return 1; }
  rm -r "$out"/{store,run}
  cat images/*/Dockerfile >"$out/installed-from"
)

# The pinned linters, into .tools/python.
need_python_tools() {
  cmp -s scripts/tools.txt .tools/python/installed-from && return
  python3 -c 'import ensurepip' 2>/dev/null || install_packages "Python's venv module" python3-venv
  python3 -m venv --clear .tools/python
  .tools/python/bin/pip install --quiet --requirement scripts/tools.txt
  cp scripts/tools.txt .tools/python/installed-from
}
