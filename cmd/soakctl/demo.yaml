# The demo's soak. Its broker is a NATS server that soakctl embeds.
fast: true
faults: [reset, close, outage, handshake]
faultSeconds: 0.1
cycles: 48
warmupSeconds: 3
cooldownSeconds: 2
stallSeconds: 20
launch:
  healthy:
    activity: {driver: nats, rate: "200,20", samples: 10}
  leaky:
    activity: {driver: nats, rate: "200,20", samples: 10, leak: descriptors}
