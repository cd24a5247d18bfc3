# shellcheck shell=sh disable=SC2154
# Takes npm or apt, and packages.
manager=$1
shift
if [ "$manager" = npm ]; then
  need npm npm
  exec npm install --global --prefix "$own/node" --no-audit --no-fund --no-update-notifier -- "$@"
fi
need apt-get apt
if [ "$(id -u)" != 0 ] || [ ! -w /var/lib/dpkg ]; then
  echo "apt needs a sandbox that has an image, and in which you are root. Ask the user to install the package." >&2
  exit 1
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq && exec apt-get install --yes -qq --no-install-recommends -- "$@"
