"""A visitor without a browser, who speaks Streamlit's protocol over a websocket."""

import time
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from speed.harness import Server


class Visitor:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket, self.page, self.query = socket, "", ""
        self.widgets: dict[str, tuple[str, str]] = {}  # by key: the widget's id and its fragment's
        self.seen = b""  # the answer to the latest click

    @classmethod
    async def arrive(cls, server: Server) -> "Visitor":
        address = f"{server.address.replace('http', 'ws')}/_stcore/stream"
        return cls(await connect(address, max_size=None, proxy=None, compression=None, ping_interval=None))

    async def open(self, page: str, query: str = "") -> float:
        self.page, self.query = page, query
        return await self._rerun(BackMsg())

    async def use(self, key: str, **value: Any) -> float:
        message = BackMsg()
        identity, message.rerun_script.fragment_id = self.widgets[key]
        message.rerun_script.widget_states.widgets.add(id=identity, **value)
        return await self._rerun(message)

    async def _rerun(self, message: BackMsg) -> float:
        """Seconds until the whole answer has arrived."""
        message.rerun_script.page_name, message.rerun_script.query_string = self.page, self.query
        began, frames = time.perf_counter(), []
        await self.socket.send(message.SerializeToString())
        while True:
            frames.append(await self.socket.recv(decode=False))
            answer = ForwardMsg.FromString(frames[-1])
            if answer.HasField("page_info_changed"):
                self.query = answer.page_info_changed.query_string
            for holder in (answer.delta.new_element, answer.delta.add_block):
                if (kind := holder.WhichOneof("type")) and (name := getattr(getattr(holder, kind), "id", "")):
                    self.widgets[name.split("-", 2)[-1]] = name, answer.delta.fragment_id
            if (
                answer.HasField("script_finished")
                and answer.script_finished != answer.FINISHED_EARLY_FOR_RERUN
            ):
                break
        self.seen = b"".join(frames)
        if b"This could not be drawn" in self.seen or b"Nothing was changed" in self.seen:
            raise RuntimeError(f"The page {self.page!r} failed.")
        return time.perf_counter() - began
