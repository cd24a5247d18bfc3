# The daemon in a container, for a reverse proxy on the same machine. See docs/deploy.md.
name: soundstage

services:
  daemon:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, --listen, "0.0.0.0:8843", --behind-proxy]
    environment:
      # Without it, the first start makes one.
      - SOUNDSTAGE_TOKEN
    ports:
      # It is plain HTTP.
      - 127.0.0.1:8843:8843
    volumes:
      - state:/var/lib/soundstage
    # A sandbox is made of namespaces and mounts, which Docker's defaults forbid. It takes no capability.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
      - no-new-privileges
    cap_drop: [ALL]
    # The container's cgroup cannot be divided, so these limits are for all sandboxes together.
    mem_limit: 8g
    pids_limit: 16384
    # Each sandbox's keeper leaves its parent, and PID 1 must reap it.
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, curl, --fail, --silent, --show-error, "http://127.0.0.1:8843/healthz"]
      interval: 10s
      timeout: 3s
      start_period: 30s

volumes:
  state:
