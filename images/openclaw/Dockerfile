# Adds OpenClaw to the standard image.
ARG BASE=soundstage-standard

FROM ${BASE}
ARG VERSION=2026.9.6
# Its first launch finishes the install.
RUN export HOME=/tmp/install \
    && npm install --global --ignore-scripts --no-audit --no-fund "openclaw@$VERSION" \
    && openclaw agent --help >/dev/null \
    && rm -rf /tmp/install
