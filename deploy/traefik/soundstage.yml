# Traefik 3's dynamic configuration, as /etc/traefik/soundstage.yml. See docs/deploy.md.
http:
  routers:
    soundstage:
      rule: HostRegexp(`^([a-z0-9-]+\.)?sandboxes\.example\.com$`)
      entryPoints: [websecure]
      service: soundstage
      tls: {}
  services:
    soundstage:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:8843
tls:
  certificates:
    - certFile: /etc/soundstage/tls/server.pem
      keyFile: /etc/soundstage/tls/server.key
