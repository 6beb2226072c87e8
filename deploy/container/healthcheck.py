#!/usr/bin/python3 -I
"""The image's health check: ask /-/healthy, in the clear or over TLS, without any credentials.

An exporter that asks for a password or a client certificate is answering, and that must do; a stalled reader
still shows in its metrics. HEALTHCHECK_ADDRESS says where it listens, if not on 127.0.0.1:19618.
"""

import os
import ssl
import sys
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection

TIMEOUT = 10
_ANSWERING = (HTTPStatus.OK, HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
# In TLS 1.3 and 1.2.
_WANTS_CERTIFICATE = ("TLSV13_ALERT_CERTIFICATE_REQUIRED", "SSLV3_ALERT_HANDSHAKE_FAILURE")


def ask(connection: HTTPConnection) -> int:
    connection.request("GET", "/-/healthy")
    return connection.getresponse().status


def status(address: str) -> int:
    try:
        if (plain := ask(HTTPConnection(address, timeout=TIMEOUT))) != HTTPStatus.BAD_REQUEST:
            return plain
    except (ConnectionResetError, BrokenPipeError, HTTPException):
        pass  # a TLS port may as well hang up
    # The certificate is for the host's public name, and nothing secret is sent.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = HTTPSConnection(address, timeout=TIMEOUT, context=context)
    try:
        return ask(connection)
    except (ssl.SSLEOFError, ConnectionResetError, BrokenPipeError):
        if connection.sock is None:
            raise
        return HTTPStatus.UNAUTHORIZED  # after a full handshake, the hang-up can overtake the alert
    except ssl.SSLError as error:
        if error.reason not in _WANTS_CERTIFICATE:
            raise
        return HTTPStatus.UNAUTHORIZED


def main() -> int:
    address = os.environ.get("HEALTHCHECK_ADDRESS") or "127.0.0.1:19618"
    try:
        answer = status(address)
    except (OSError, HTTPException) as error:
        print(f"no answer on {address}: {error}; if the exporter listens elsewhere, set HEALTHCHECK_ADDRESS")
        return 1
    print(f"{address} answers {answer}")
    return 0 if answer in _ANSWERING else 1


if __name__ == "__main__":
    sys.exit(main())
