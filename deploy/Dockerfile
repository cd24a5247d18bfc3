# The daemon. Its context is the top of the repository. See docs/deploy.md.

# A sandbox with no image of its own sees this one's system folders. It needs glibc, curl and useradd.
ARG BASE=buildpack-deps:bookworm-scm
ARG BUILDER=rust:1-bookworm

FROM ${BUILDER} AS built
WORKDIR /source
COPY . .
RUN cargo install --locked --root /usr/local --path crates/soundstage

FROM ${BASE}
RUN useradd --uid 10001 --create-home soundstage && install -d -m 700 -o soundstage -g soundstage /var/lib/soundstage
COPY --from=built /usr/local/bin/soundstage /usr/local/bin/soundstage
USER soundstage
ENV SOUNDSTAGE_HOME=/var/lib/soundstage
EXPOSE 8843
ENTRYPOINT ["soundstage"]
CMD ["serve", "--listen", "0.0.0.0:8843", "--behind-proxy"]
