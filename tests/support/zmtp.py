"""A ZeroMQ peer spelt out on a plain socket, for those that must know or choose when each byte is written."""

import socket
import struct

MORE, LONG, COMMAND = 1, 2, 4
GREETING = struct.pack("B8xBBB20s32x", 0xFF, 0x7F, 3, 0, b"NULL")  # of ZMTP 3.0


def framed_parts(message: list[bytes]) -> list[bytes]:
    return [
        struct.pack(">BQ", LONG | MORE * (number < len(message)), len(part)) + part
        for number, part in enumerate(message, 1)
    ]


def read(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        piece = connection.recv(size - len(data))
        if not piece:
            raise ConnectionError("the daemon closed the connection")
        data += piece
    return data


def shake_hands(connection: socket.socket, kind: bytes) -> None:
    ready = b"\5READY\x0bSocket-Type" + struct.pack(">I", len(kind)) + kind
    connection.sendall(GREETING)
    read(connection, len(GREETING))
    connection.sendall(bytes([COMMAND, len(ready)]) + ready)
    read(connection, read(connection, 2)[1])
