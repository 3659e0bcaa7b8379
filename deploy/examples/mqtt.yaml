# MQTT: a program that knows nothing of soakctl. It prints no sample lines, so it
# has recovered once it is connected again. It needs mosquitto-clients.
#
#   soakctl run -f mqtt.yaml
broker: mqtt://127.0.0.1:1883
faults: [reset, close, outage]
fast: true
warmupSeconds: 20
cooldownSeconds: 10

launch:
  subscriber:
    command: [mosquitto_sub, --url, "${broker}/soakctl/example", --keepalive, 5]
    samples: false
