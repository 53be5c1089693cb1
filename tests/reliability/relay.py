"""A network between a test's database and its clients, which the test can break."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qsl, urlsplit


class Relay:
    """`port` and `url` reach the database on loopback, also when that has only a socket in a private folder."""

    def __init__(self, url):
        self._parts = urlsplit(url)
        self._writers = set()
        self._silenced = set()
        self._state = "up"

    def cut(self):
        """Every connection is reset, and so is each new one."""
        self._state = "cut"
        for writer in self._writers:
            writer.transport.abort()

    def silence(self):
        """Every connection stays open and never carries another byte, as when a machine loses its power."""
        self._state = "silent"
        self._silenced |= self._writers

    def mend(self):
        self._state = "up"

    async def _serve(self, reader, writer):
        if self._state == "cut":
            writer.transport.abort()
            return
        query = dict(parse_qsl(self._parts.query))
        if self._parts.hostname:
            its_reader, its_writer = await asyncio.open_connection(self._parts.hostname, self._parts.port or 5432)
        else:
            its_reader, its_writer = await asyncio.open_unix_connection(f"{query['host']}/.s.PGSQL.{query['port']}")
        self._writers |= {writer, its_writer}
        if self._state == "silent":
            self._silenced |= {writer, its_writer}
        await asyncio.gather(self._carry(reader, its_writer), self._carry(its_reader, writer))

    async def _carry(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                if writer not in self._silenced:
                    writer.write(data)
        writer.close()


@asynccontextmanager
async def relayed(url):
    relay, parts = Relay(url), urlsplit(url)
    async with await asyncio.start_server(relay._serve, "127.0.0.1", 0) as server:
        relay.port = server.sockets[0].getsockname()[1]
        relay.url = f"postgresql://{parts.netloc.rpartition('@')[0]}@127.0.0.1:{relay.port}{parts.path}"
        try:
            yield relay
        finally:
            relay.cut()
