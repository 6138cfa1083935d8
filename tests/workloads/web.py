# SPDX-License-Identifier: GPL-2.0-only
"""A small web service: `app` is for gunicorn, and `web.py PORT` serves the same with asyncio."""

import asyncio
import json
import re
import sys


def primes():
    return [n for n in range(2, 400) if all(n % d for d in range(2, int(n**0.5) + 1))]


def words():
    return sorted(set(re.findall(r"\w+", json.__doc__)), key=str.lower)[:50]


def app():
    import flask  # type: ignore

    service = flask.Flask(__name__)
    for page in primes, words:
        service.add_url_rule(f"/{page.__name__}", view_func=page)
    return service


async def answer(reader, writer):
    while True:
        path = (await reader.readuntil(b"\r\n\r\n")).split()[1]
        body = json.dumps(primes() if path == b"/primes" else words(), indent=1).encode()
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        await writer.drain()


async def serve(port):
    server = await asyncio.start_server(answer, "127.0.0.1", port)
    print("Listening", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
