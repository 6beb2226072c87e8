#!/bin/sh
# Runs the exporter with the Python of this tree, wherever the tree lies.
self=$0
if [ -L "$self" ]; then
    self=$(readlink -f -- "$self") || exit
fi
case $self in
/*) ;;
*) self=./$self ;;
esac
python=${self%/*}/../python

# This OpenSSL is not the system's, so it must be told where Debian, Enterprise Linux or SUSE keeps the authorities.
if [ -z "${SSL_CERT_FILE:-}" ]; then
    for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/ca-bundle.pem; do
        if [ -r "$bundle" ]; then
            export SSL_CERT_FILE="$bundle"
            break
        fi
    done
fi
export SSL_CERT_DIR="${SSL_CERT_DIR:-/etc/ssl/certs}"

# -I ignores PYTHONPATH, PYTHONHOME and the user's site packages. -B leaves the tree as the package made it.
exec "$python/bin/htcondor-log-exporter-python" -I -B "$python/start.py" "$0" "$@"
