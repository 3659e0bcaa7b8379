# node-redis 5.8.3 takes a connection that broke in its handshake for a ready one, and never dials again.
faults: [handshake]
fast: true
cycles: 12
stallSeconds: 10
cooldownSeconds: 2
launch:
  node-redis-5.8.3:
    command: [node, client.js, redis-5.8.3]
  node-redis-5.11.0:
    command: [node, client.js, redis-5.11.0]
