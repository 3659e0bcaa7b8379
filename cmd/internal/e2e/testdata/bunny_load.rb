# A standing load on bunny, which recovers its own connection.
require "bunny"
require "json"

$stdout.sync = true
# A publish in mid-recovery would land inside the new connection's handshake and break it.
recovering = false
connection = Bunny.new(ENV.fetch("SOAK_BROKER"), network_recovery_interval: 0.05, log_level: :fatal,
                                                 recover_from_connection_close: true,
                                                 recovery_attempt_started: -> { recovering = true },
                                                 recovery_completed: -> { recovering = false })
connection.start
channel = connection.create_channel
queue = channel.queue("bunny-#{Process.pid}", durable: true, arguments: { "x-expires" => 60_000 })
published = consumed = 0
queue.subscribe { consumed += 1 }

(1..).each do |turn|
  begin
    unless recovering
      channel.default_exchange.publish("x", routing_key: queue.name, persistent: false)
      published += 1
    end
  rescue StandardError
    # The connection has just been lost.
  end
  puts JSON.generate(published: published, consumed: consumed) if (turn % 5).zero?
  sleep 0.02
end
