"""A function as a simulator process, which implements docs/protocol.md."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TextIO

import numpy as np

from ._simulator import ChunkReader, wrap_simulator
from ._types import Array, Simulate, SimulatorReply

_STDOUT_DESCRIPTOR = 1
_STDERR_DESCRIPTOR = 2


def serve(simulate: Simulate) -> None:
    """Answers requests on standard input until it ends. What the function prints goes to the run's log.

    A generator sends each chunk that it yields separately, if the problem file has `parts = true`.
    """
    call_simulator = wrap_simulator(simulate)
    sys.stdout.flush()
    with open(os.dup(_STDOUT_DESCRIPTOR), "w", encoding="utf-8") as reply_stream:
        os.dup2(_STDERR_DESCRIPTOR, _STDOUT_DESCRIPTOR)
        for line in sys.stdin.buffer:
            request = json.loads(line)
            time = np.array(request["time"], dtype=float)
            inputs = {name: np.array(values, dtype=float) for name, values in request["inputs"].items()}
            result = call_simulator(time, inputs, request["parameters"], request["seed"])
            send_reply = partial(_write_reply, reply_stream, request["id"])
            if not callable(result):
                send_reply(result)
            elif request.get("parts"):
                _send_chunks(result, send_reply)
            else:
                _send_concatenated_chunks(result, send_reply)


def _write_reply(stream: TextIO, request_id: int, reply: SimulatorReply | str, **fields: Any) -> None:
    if isinstance(reply, str):
        fields["error"] = reply
    else:
        fields["time"] = None if reply.time is None else reply.time.tolist()
        fields["outputs"] = {name: values.tolist() for name, values in reply.outputs}
    sys.stdout.flush()
    # The leading newline ends any incomplete line that was printed before `serve`.
    print("", json.dumps({"id": request_id, **fields}), sep="\n", file=stream, flush=True)


def _send_chunks(read_chunk: ChunkReader, send_reply: Callable[..., None]) -> None:
    while isinstance(chunk := read_chunk(True), SimulatorReply):
        send_reply(chunk, more=True)
        response = sys.stdin.buffer.readline()
        if not response or json.loads(response)["stop"]:
            read_chunk(False)
            return
    send_reply(chunk if isinstance(chunk, str) else SimulatorReply(None, []))


def _send_concatenated_chunks(read_chunk: ChunkReader, send_reply: Callable[..., None]) -> None:
    """Sends all chunks as one reply. After an error, those so far are the prefix of a failed simulation."""
    time_chunks: list[Array] = []
    output_chunks: dict[str, list[Array]] = {}
    # Each chunk is copied, because the generator may reuse its arrays.
    while isinstance(chunk := read_chunk(True), SimulatorReply):
        if chunk.time is not None:
            time_chunks.append(chunk.time.copy())
        for name, values in chunk.outputs:
            output_chunks.setdefault(name, []).append(values.copy())
    time = np.concatenate(time_chunks) if time_chunks else None
    reply = SimulatorReply(time, [(name, np.concatenate(chunks)) for name, chunks in output_chunks.items()])
    if not isinstance(chunk, str):
        send_reply(reply)
    elif any(len(values) for _, values in reply.outputs):
        send_reply(reply, termination={"reason": chunk, "failed": True})
    else:
        send_reply(chunk)
