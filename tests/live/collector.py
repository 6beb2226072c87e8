"""A stand-in for a manager's port, which behaves as HTCondor 25.14 was seen to. `make e2e` asks the real one."""

import socket
import struct
import threading
from contextlib import suppress

SHARED, OWN_PORT, OLD = "shared port", "own port", "too old"
_OWN = b"nobody asks"


class Collector:
    """`state` is running, frozen, or dead behind its shared port. It keeps its port while it refuses connections."""

    def __init__(self):
        self.layout, self.state, self.run = SHARED, "running", 1
        self.socket_name = ""  # If it is set, the shared port knows no other.
        self._asked, self._log_lines, self._held = [], 0, []
        self._socket = self._bound(0)
        self.port = self._socket.getsockname()[1]
        self.name = f"127.0.0.1:{self.port}"

    def open(self):
        self._socket.listen()
        threading.Thread(target=self._serve, args=(self._socket,), daemon=True).start()
        return self

    @property
    def asked(self):
        self._catch_up()
        return self._asked

    @property
    def log_lines(self):
        self._catch_up()
        return self._log_lines

    def _catch_up(self):
        """A knock is over for the client before it is accepted here. Connections are served in their order."""
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)) as own:
            own.sendall(_OWN)
            own.recv(1)

    def refuse(self):
        self._catch_up()
        # The port is never free, or another process could get it.
        listener, self._socket = self._socket, self._bound(self.port)
        listener.shutdown(socket.SHUT_RDWR)
        listener.close()

    def close(self):
        with suppress(OSError):  # A socket that is only closed goes on listening for the thread that waits on it.
            self._socket.shutdown(socket.SHUT_RDWR)
        for each in (self._socket, *self._held):
            each.close()

    def _bound(self, port):
        made = socket.socket()
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        made.bind(("127.0.0.1", port))
        return made

    def _serve(self, listener):
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return
            answer = self._answer(connection.recv(1000))
            if answer is None:
                self._held.append(connection)
                continue
            with connection:
                connection.sendall(answer and b"\x01" + struct.pack(">I", 16) + answer.ljust(16, b"0"))

    def _answer(self, question):
        """No bytes close the connection, and None leaves it waiting."""
        if question == _OWN:
            return b""
        is_named = question[5:13] == struct.pack(">q", 75)
        name = question[13:].partition(b"\0")[0].decode() if is_named else ""
        self._asked.append(name if question else None)
        assert not question or question.endswith(b"\x01" + struct.pack(">Iq", 8, 60045))
        if self.layout == SHARED and name in ("", "self") and question:
            return b"front%d" % self.run
        if self.state == "frozen":
            return None
        if self.socket_name not in ("", name):
            self._log_lines += 1
            return b""
        if self.layout == OLD or self.state == "dead" or not question or (self.layout == OWN_PORT and is_named):
            self._log_lines += 1
            return b""
        return b"collector%d" % self.run
