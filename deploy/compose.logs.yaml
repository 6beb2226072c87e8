# On top of compose.yaml: follow a real log folder, or a folder of folders named after their hosts.
#   CONDOR_COLLECTOR=cm.example.org CONDOR_LOG_HOST=$(hostname -f) \
#     docker compose -f deploy/compose.yaml -f deploy/compose.logs.yaml up --build
services:
  exporter:
    command:
      - serve
      - --host=${CONDOR_LOG_HOST:?the name of the machine whose logs these are}
      - --collector=${CONDOR_COLLECTOR:?what condor_config_val COLLECTOR_HOST says}
      - /var/log/condor
    volumes:
      # The folder, because a mounted file does not follow rotation.
      - type: bind
        source: ${CONDOR_LOG:-/var/log/condor}
        target: /var/log/condor
        read_only: true
        bind: {create_host_path: false}
      # HTCondor logs in local time.
      - /etc/localtime:/etc/localtime:ro
