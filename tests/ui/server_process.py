"""The server, as a subprocess."""

import os
import socket
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
SCRIPTED_PROGRAM = ("-m", "tests.ui.scripted_server")


def find_free_port():
    with socket.socket() as port_socket:
        port_socket.bind(("127.0.0.1", 0))
        return port_socket.getsockname()[1]


class Server:
    """`python app.py`, or another `program`, on a free port. `environment` extends `os.environ`."""

    def __init__(self, program=("app.py",), **environment):
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [sys.executable, *program, "--port", str(self.port)]
        self.environment = os.environ | environment

    def start(self):
        self.process = subprocess.Popen(
            self.command, cwd=REPOSITORY, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        assert any(self.url in line for line in self.process.stdout)

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
