# A soak file for `soakctl run`. Every key is optional, flags override it, and
# the lines that are commented out show the defaults.

# The server that your client connects to. ${broker} stands for it below. Under
# the proxy's faults, that is a loopback port which soakctl can cut.
broker: redis://127.0.0.1:6379

launch:
  worker:                                  # the client's name, in files and reports
    command: [./my-worker, "${broker}"]    # the program itself, or a wrapper around it
    # dir: .
    # build: []                            # run first, such as [go, build, -o, my-worker, .]
    # env: {}                              # SOAK_BROKER is set for you
    # With samples: true, the client must print a line like this about once a
    # second. That proves that it works again after a fault, not only that it
    # has connected:   {"published":120,"consumed":118}
    samples: false

  # A client that needs no program, from the built-in load engine:
  # engine:
  #   activity: {driver: nats, rate: 500}

# The faults, used in turn. network is reset, close, outage, handshake and stall.
# The others are socket, blackhole, management, command and none.
faults: [network]
# faultSeconds: 0.3

# Fire each fault as soon as every client has recovered. Without this, faults
# come cycleSeconds apart and the run takes about an hour.
fast: true
# cycles: 240
# cycleSeconds: 15
# warmupSeconds: 120
# cooldownSeconds: 60

# Growth that never levels off fails even inside these allowances.
# allowances: {descriptors: 16, threads: 16, processes: 16, memoryFactor: 2}
# stallSeconds: 60
# strict: false                            # true fails on suspect findings too

# A leak that you cannot fix, allowed up to a ceiling:
# knownUpstream:
#   - {client: worker, kind: threads, perRecovery: 1, plus: 16, why: reported upstream}

# reportDir: reports
# stateDir: .chaos
