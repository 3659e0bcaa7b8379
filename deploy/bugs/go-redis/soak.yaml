# go-redis 9.22.0 loses the socket of each connection whose handshake fails.
faults: [reset, handshake]
fast: true
cycles: 60
cooldownSeconds: 5
launch:
  go-redis-9.22.0:
    build: [go, build, -o, "${state}/go-redis-9.22.0", .]
    command: ["${state}/go-redis-9.22.0"]
    samples: false
  go-redis-9.23.0:
    build: [go, build, -modfile, fixed.mod, -o, "${state}/go-redis-9.23.0", .]
    command: ["${state}/go-redis-9.23.0"]
    samples: false
