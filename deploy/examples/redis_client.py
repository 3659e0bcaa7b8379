"""Writes a key and reads it back for ever, and prints soakctl's sample lines."""

import json
import os
import time

import redis

# soakctl sets SOAK_BROKER to the address at which it can cut the connection.
server = redis.Redis.from_url(os.environ["SOAK_BROKER"], socket_timeout=1)
key = f"soakctl:example:{os.getpid()}"
counts = {"published": 0, "consumed": 0, "failed": 0}

while True:
    for _ in range(10):
        try:
            server.set(key, counts["published"], ex=60)
            counts["published"] += 1
            counts["consumed"] += server.get(key) is not None
        except redis.RedisError:
            counts["failed"] += 1
        time.sleep(0.01)
    print(json.dumps(counts), flush=True)
