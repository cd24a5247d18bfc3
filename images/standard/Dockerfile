# git, gh, Node, and Python with DuckDB, pandas and Matplotlib. BASE needs apt.
ARG BASE=debian:12-slim
ARG MICROMAMBA=mambaorg/micromamba:2.3.2

FROM ${MICROMAMBA} AS micromamba

FROM ${BASE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates curl git procps \
    && rm -rf /var/lib/apt/lists/*

# The distributions' own gh and Node are too old for today's agents.
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
RUN micromamba create --yes --root-prefix /tmp/mamba --prefix /opt/conda --no-pyc \
        --override-channels --channel conda-forge \
        gh=2.102.0 nodejs=24.16.0 python=3.13.16 pip python-duckdb=1.5.1 pandas=3.0.6 matplotlib-base=3.11.2 \
    && rm -rf /tmp/mamba
ENV PATH=/opt/conda/bin:$PATH
