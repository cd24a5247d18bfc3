# shellcheck shell=sh disable=SC2154
# Takes the name of a resident and its arguments, and becomes that program.
set -e

find_chromium() {
  # Debian's launcher fails without /etc/chromium.d, which a sandbox on the host's root does not see.
  for name in /usr/lib/chromium/chromium chromium chromium-browser google-chrome-stable google-chrome; do
    ! command -v "$name" || return 0
  done
  missing chromium "Debian's package chromium"
}

# The authority is new at each start of the sandbox, and Chromium takes one only from NSS's database.
trust_authority() {
  database=$HOME/.pki/nssdb authority=/etc/soundstage/authority.crt
  [ -e "$authority" ] || return 0
  need certutil libnss3-tools
  rm -rf "$database"
  mkdir -p "$database"
  certutil -d "sql:$database" -N --empty-password
  certutil -d "sql:$database" -A -n Soundstage -t C,, -i "$authority"
}

case $1 in
"the browser")
  chromium=$(find_chromium)
  export HOME="$own/browser" DISPLAY="$3"
  trust_authority
  rm -f "$HOME"/profile/Singleton*
  [ -n "$DISPLAY" ] && mode=--start-maximized || mode=--headless
  # Its own sandbox needs user namespaces, which ours forbids. Some updates ignore the switch, so they go nowhere.
  exec "$chromium" "$mode" --no-sandbox --remote-debugging-port="$2" --user-data-dir="$HOME/profile" \
    --window-size=1280,800 --test-type --no-first-run --no-default-browser-check --hide-crash-restore-bubble \
    --password-store=basic --disable-gpu --disable-dev-shm-usage --disable-quic --disable-breakpad \
    --disable-background-networking --disable-component-update --disable-sync --disable-domain-reliability \
    --component-updater=url-source=http://localhost:1 \
    --disable-features=AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate \
    about:blank
  ;;
"the display")
  need Xvfb xvfb
  need xdotool xdotool
  rm -f "/tmp/.X${2#:}-lock"
  mkdir -p /dev/shm/screen
  exec Xvfb "$2" -screen 0 1280x800x24 -fbdir /dev/shm/screen -nolisten tcp -noreset
  ;;
"the window manager")
  need jwm jwm
  mkdir -p "$own"
  printf %s "$2" >"$own/jwmrc.xml"
  DISPLAY=$3 exec jwm -f "$own/jwmrc.xml"
  ;;
"the VNC server")
  need x11vnc x11vnc
  exec x11vnc -display "$3" -rfbport "$2" -localhost -noipv6 -forever -shared -nopw -norc -quiet
  ;;
"the live view")
  [ -e /usr/share/novnc/vnc.html ] || missing noVNC "Debian's package novnc"
  need websockify websockify
  exec websockify --web /usr/share/novnc "127.0.0.1:$2" "127.0.0.1:$3"
  ;;
"the editor")
  command -v openvscode-server >/dev/null || missing openvscode-server "conda-forge's package openvscode-server"
  prefix=$(dirname "$(readlink -f "$(command -v openvscode-server)")")/..
  set -- --host 127.0.0.1 --port "$2" --without-connection-token --telemetry-level off --server-data-dir "$own/editor"
  # conda-forge's launcher works only with its own environment first on PATH, which the editor's terminal would inherit.
  main=$prefix/share/openvscode-server/out/server-main.js
  [ ! -e "$main" ] || exec "$prefix/bin/node" "$main" "$@"
  exec openvscode-server "$@"
  ;;
esac
