"""One HTTP request to the service. On loopback it is hand-written, as importing a client costs more than the call."""

import _socket
import time

from memory_service.local import zone
from memory_service.local.address import api_key, is_local, owner_headers

_MOST_REPLY_BYTES = 1 << 20
_UNRESERVED = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~")


def request(url: str, target: str, body: bytes | None, seconds: float) -> tuple[int, bytes]:
    """POSTs a JSON body, or GETs without one. Returns the status and the reply; `OSError` means that there was none."""
    key = api_key(url)
    headers = {"Content-Type": "application/json", zone.HEADER: zone.own_zone()}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    headers |= owner_headers(url)
    try:
        if key and not key.isprintable():
            raise ValueError("the API key holds a control character")
        send = _on_loopback if url.startswith("http://") and is_local(url) else _anywhere
        return send(url, target, body, headers, seconds)
    except (ValueError, OverflowError) as error:
        raise OSError(f"unusable address or reply: {error}") from error


def quoted(text: str) -> str:
    """For a path segment or a query value."""
    return "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in text.encode(errors="replace"))


def host_and_port(url: str) -> tuple[str, int]:
    """Of a plain HTTP address on this machine. `ValueError` if the port is no number."""
    authority = url.partition("://")[2].partition("/")[0]
    port = "80" if authority.endswith("]") or ":" not in authority else authority.rpartition(":")[2]
    return "::1" if authority.startswith("[") else "127.0.0.1", int(port)


def connected(url: str, seconds: float) -> _socket.socket:
    """To a plain HTTP address on this machine."""
    host, port = host_and_port(url)
    connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
    try:
        connection.settimeout(max(seconds, 0.001))
        connection.connect((host.encode(), port))  # as text, the host would load the IDNA codec
    except BaseException:
        connection.close()
        raise
    return connection


def _on_loopback(
    url: str, target: str, body: bytes | None, headers: dict[str, str], seconds: float
) -> tuple[int, bytes]:
    authority, slash, prefix = url.removeprefix("http://").partition("/")
    # HTTP/1.0: the reply is never chunked, and ends when the connection does.
    lines = [f"{'GET' if body is None else 'POST'} {slash}{prefix}{target} HTTP/1.0", f"Host: {authority}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    message = "\r\n".join([*lines, f"Content-Length: {len(body or b'')}", "", ""]).encode() + (body or b"")
    deadline, reply = time.monotonic() + seconds, b""
    connection = connected(url, seconds)
    try:
        connection.sendall(message)
        while len(reply) < _MOST_REPLY_BYTES:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError("timed out")
            connection.settimeout(left)
            if not (chunk := connection.recv(1 << 16)):
                break
            reply += chunk
    finally:
        connection.close()
    head, _, content = reply.partition(b"\r\n\r\n")
    return int(head[9:12]), content


def _anywhere(url: str, target: str, body: bytes | None, headers: dict[str, str], seconds: float) -> tuple[int, bytes]:
    import http.client
    import urllib.request

    # Without the handler of redirections, which would take the key along to any host.
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.HTTPHandler, urllib.request.HTTPSHandler, urllib.request.UnknownHandler):
        opener.add_handler(handler())
    if not is_local(url):
        opener.add_handler(urllib.request.ProxyHandler())
    try:
        with opener.open(urllib.request.Request(url + target, body, headers), timeout=max(seconds, 0.001)) as response:
            return response.status, response.read(_MOST_REPLY_BYTES)
    except http.client.HTTPException as error:
        raise OSError(f"broken reply ({type(error).__name__})") from error
