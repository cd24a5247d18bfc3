# Adds Chromium, a desktop with its live view, and VS Code to the standard image.
ARG BASE=soundstage-standard

FROM ${BASE}
# Only noVNC's pages are taken from its package, which would bring a second Python and fifty libraries.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        chromium fonts-dejavu-core jwm libnss3-tools x11vnc xdotool xterm xvfb \
    && cd /tmp && apt-get download novnc \
    && dpkg-deb --fsys-tarfile novnc_*.deb | tar --extract --directory / ./usr/share/novnc \
    && rm -rf novnc_*.deb /var/lib/apt/lists/*
RUN pip install --no-cache-dir --no-deps websockify==0.13.0

# It needs an older Node, so it has a prefix of its own.
RUN micromamba create --yes --root-prefix /tmp/mamba --prefix /opt/editor --no-pyc \
        --override-channels --channel conda-forge openvscode-server=1.96.0 \
    && rm -rf /tmp/mamba \
    && ln -s /opt/editor/bin/openvscode-server /usr/local/bin/
