"""An ordinary Firefox, driven over WebDriver BiDi. Playwright drives only its own build, or the very latest."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from itertools import count

from websockets.asyncio.client import connect

from tests.support.services import until

# Its own look-ups and updates have no place in a test.
_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "network.captive-portal-service.enabled": False}


class Tab:
    """`faults` collects the errors of scripts."""

    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, count(), []

    async def call(self, method, **params):
        await self._socket.send(json.dumps({"id": (number := next(self._ids)), "method": method, "params": params}))
        while (message := json.loads(await self._socket.recv())).get("id") != number:
            if message["params"].get("level") == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def open(self):
        await self.call("session.new", capabilities={})
        await self.call("session.subscribe", events=["log.entryAdded"])
        self.context = (await self.call("browsingContext.create", type="tab"))["context"]

    async def evaluate(self, expression):
        reply = await self.call(
            "script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"]

    async def visit(self, url):
        await self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def shows(self, text):
        async def is_shown():
            ready = "document.querySelector('main[aria-busy=false]')"
            return (await self.evaluate(f"!!{ready} && document.body.innerText.includes({json.dumps(text)})"))["value"]

        await until(is_shown, 60)

    async def click(self, text):
        """With the pointer, on the last link, button or field that begins with this text."""
        found = await self.evaluate(
            f"""(one => (one.scrollIntoView({{ block: 'center' }}), one))(
                [...document.querySelectorAll('a, button, summary, label')].findLast(
                    one => one.textContent.startsWith({json.dumps(text)})))"""
        )
        origin = {"type": "element", "element": {"sharedId": found["sharedId"]}}
        press = [{"type": name, "button": 0} for name in ("pointerDown", "pointerUp")]
        await self._act("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press])

    async def type(self, text):
        await self._act("key", [{"type": name, "value": char} for char in text for name in ("keyDown", "keyUp")])

    async def _act(self, device, actions):
        await self.call(
            "input.performActions", context=self.context, actions=[{"type": device, "id": device, "actions": actions}]
        )


@asynccontextmanager
async def firefox(program, profile):
    profile.mkdir()
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    )
    options = "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"
    with (profile / "log").open("w") as log:
        process = await asyncio.create_subprocess_exec(program, *options, stdout=log, stderr=log)
    try:
        address = await until(lambda: re.search(r"ws://\S+(?=\n)", (profile / "log").read_text()))
        async with connect(f"{address[0]}/session", proxy=None, max_size=None) as socket:
            await (tab := Tab(socket)).open()
            yield tab
    finally:
        process.terminate()
        await process.wait()
