"""Run in place of a process that was killed: stops the server if that was its last user."""

import sys
from pathlib import Path

from memory_service.postgres.files import Layout
from memory_service.postgres.server import Server
from memory_service.postgres.supervisor import stop_if_unused

if __name__ == "__main__":
    layout = Layout(Path(sys.argv[1]))
    stop_if_unused(layout, Server(layout, name=sys.argv[2]))
