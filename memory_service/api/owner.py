"""Telling the user who runs the service from the machine's others: by the kernel's word, or by a key in the home."""

import hmac
import logging
import os
import secrets
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from memory_service.local.address import owner_key_name

log = logging.getLogger(__name__)

Address = tuple[str, int | None]

# From linux/netlink.h and linux/inet_diag.h.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_ANY = 0xFFFFFFFF
_PORTS = struct.Struct("!HH")
_QUESTION = struct.Struct("=IHH8x BB2xI 4s16s16s4xII")  # nlmsghdr, inet_diag_req_v2, inet_diag_sockid
_ANSWER = struct.Struct("=4xH10x 4x 4s44x 12xII")  # its type; the ports, uid and inode of inet_diag_msg


def is_owner(peer: Address, local: Address) -> bool:
    """Whether the kernel says that the other end of this connection belongs to this process's user."""
    if sys.platform != "linux":
        return False
    family, ports = socket.AF_INET6 if ":" in peer[0] else socket.AF_INET, _PORTS.pack(peer[1], local[1])
    try:
        hosts = (socket.inet_pton(family, host) for host, _ in (peer, local))
        header = _QUESTION.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST
        question = _QUESTION.pack(*header, family, socket.IPPROTO_TCP, _ANY, ports, *hosts, _ANY, _ANY)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(question)
            sort, found, user, inode = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
    except (OSError, struct.error):
        return False
    # A socket that was closed has no inode, and passes for root's. For one that is gone, a listener may answer.
    return bool(sort == _SOCK_DIAG_BY_FAMILY and found == ports and inode and user == os.geteuid())


@dataclass(frozen=True)
class OwnerKey:
    path: Path
    secret: str = field(repr=False)

    def matches(self, shown: bytes) -> bool:
        return hmac.compare_digest(shown, self.secret.encode())


@contextmanager
def owner_key(home: Path, port: int) -> Iterator[OwnerKey]:
    """New at each start, so that what another program learnt on this port while we were away is of no use to it."""
    key = OwnerKey(home / owner_key_name(port), secrets.token_urlsafe(24))
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        key.path.unlink(missing_ok=True)
        with open(key.path, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{key.secret}\n")
    except OSError as error:  # a service that has keys needs no home
        log.info("The owner's key is not kept in %s: %s", key.path, error.strerror)
    try:
        yield key
    finally:
        with suppress(OSError):
            if key.path.read_bytes().strip() == key.secret.encode():  # or the next service has the port already
                key.path.unlink()
