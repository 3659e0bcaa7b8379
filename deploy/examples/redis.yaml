# Redis: a client that prints sample lines, so that the verdict also knows
# whether it works again after each fault. It needs redis-py. In this folder:
#
#   soakctl run -f redis.yaml
broker: redis://127.0.0.1:6379
faults: [network]
fast: true
warmupSeconds: 20
cooldownSeconds: 10

launch:
  redis-py:
    command: [python3, redis_client.py]
