# Traefik 3's static configuration, as /etc/traefik/traefik.yml. See docs/deploy.md.
entryPoints:
  websecure:
    address: ":443"
    transport:
      respondingTimeouts:
        # By default, an upload is cut off after a minute.
        readTimeout: 0
providers:
  file:
    filename: /etc/traefik/soundstage.yml
global:
  checkNewVersion: false
