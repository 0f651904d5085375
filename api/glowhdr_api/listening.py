"""The gateway's socket. It is opened first, so that a busy port is reported at once."""

import errno
import socket

from glowhdr.errors import SetupError
from glowhdr_jobs.settings import ServiceSettings


def listen(settings: ServiceSettings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use on {host}. Stop what is using it, or give another --port."
            ) from error
        raise SetupError(f"Can't listen on {host}, port {port}: {error.strerror}.") from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
