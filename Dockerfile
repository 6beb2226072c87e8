FROM debian:trixie-slim AS build

# Debian withdraws a version when it ships a fix, so a pinned one would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY exporter exporter
RUN python3 -m venv /opt/htcondor-log-exporter \
    && /opt/htcondor-log-exporter/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/htcondor-log-exporter/bin/pip uninstall --yes pip


FROM debian:trixie-slim

LABEL org.opencontainers.image.title="htcondor-log-exporter" \
      org.opencontainers.image.description="Prometheus exporter that counts failures in HTCondor daemon logs" \
      org.opencontainers.image.licenses="Apache-2.0"

# /etc/localtime is a link to the zone UTC, which mounting the host's file on it would overwrite.
# The state folder's group is root for platforms that pick a user id of their own, such as OpenShift.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 tzdata tzdata-legacy \
    && rm -rf /var/lib/apt/lists/* /etc/localtime \
    && useradd --uid 19618 --no-log-init --home-dir /var/lib/htcondor-log-exporter --shell /usr/sbin/nologin exporter \
    && install --directory --owner 19618 --group 0 --mode 770 /var/lib/htcondor-log-exporter
COPY --from=build /opt/htcondor-log-exporter /opt/htcondor-log-exporter
COPY --chmod=755 deploy/container/healthcheck.py /usr/local/bin/healthcheck

ENV PATH=/opt/htcondor-log-exporter/bin:/usr/local/bin:/usr/bin \
    STATE_DIRECTORY=/var/lib/htcondor-log-exporter
USER 19618:19618
VOLUME ["/var/lib/htcondor-log-exporter"]
EXPOSE 19618
HEALTHCHECK --interval=30s --timeout=25s --start-period=30s CMD ["healthcheck"]
ENTRYPOINT ["htcondor-log-exporter"]
CMD ["serve"]
