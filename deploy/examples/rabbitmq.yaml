# RabbitMQ: the broker closes each connection through its management API, and
# the proxy breaks them as a network would. It needs the management plugin.
#
#   soakctl run -f rabbitmq.yaml
#
# The clients are the built-in load engine, so this runs as it is. Put your own
# program beside them: `app: {command: [./app, "${broker}"]}`.
broker: amqp://guest:guest@127.0.0.1:5672
management: http://127.0.0.1:15672
faults: [management, network]
fast: true
warmupSeconds: 20
cooldownSeconds: 10

# A rate is messages a second, then how many times faster to catch up after a fault.
launch:
  transient:
    activity: {driver: amqp, rate: "500,20"}
  persistent:
    activity: {driver: amqp, rate: "50,20", persistent: true, size: 4096}
