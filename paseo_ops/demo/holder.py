"""A stand-in process: holds memory under a name until its standard input closes, so it cannot outlive its starter.

Run by path, as `holder.py NAME MEGABYTES [detach] [listen]`.
"""

import os
import sys

if __name__ == "__main__":
    name, megabytes, *flags = sys.argv[1:]
    if "detach" in flags and hasattr(os, "fork") and os.fork():
        os._exit(0)
    if sys.platform == "linux":
        os.write(os.open("/proc/self/comm", os.O_WRONLY), name.encode())
    if "listen" in flags:
        import socket

        server = socket.create_server(("127.0.0.1", 0))
    held = b"x" * (int(megabytes) << 20)
    os.write(1, b"ready\n")
    os.read(0, 1)
