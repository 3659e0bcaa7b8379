# The broker and the standing loads of an AceMQ workspace.
broker: amqp://guest:guest@localhost:5772
management: http://localhost:15772
clients: [java, go, python, ruby, dotnet]
launch:
  java:
    command:
      - java
      - -jar
      - ${workspace}/acemq-java-amqp-workloads/library/target/acemq-workload.jar
      - -f
      - ${workspace}/config/chaos/workload/standing-load.yaml
      - --emit-samples
      - --quiet
    env:
      DRILL_BROKER: ${broker}
  go:
    dir: ${workspace}/acemq-go-amqp-examples/advanced/08-a-standing-load-something-else-can-watch
    build: [go, build, -o, "${state}/standing-load-go", .]
    command: ["${state}/standing-load-go", -broker, "${broker}"]
  python:
    command:
      - ${workspace}/acemq-python-amqp-examples/.venv/bin/python
      - ${workspace}/acemq-python-amqp-examples/advanced/06-a-standing-load-something-else-can-watch/main.py
    env:
      ACEMQ_URL: ${broker}/
  ruby:
    command:
      - ruby
      - -rbundler/setup
      - ${workspace}/acemq-ruby-amqp-examples/advanced/05-a-standing-load-something-else-can-watch/main.rb
    env:
      BUNDLE_GEMFILE: ${workspace}/acemq-ruby-amqp-examples/Gemfile
      ACEMQ_URL: ${broker}
  dotnet:
    dir: ${workspace}/acemq-dotnet-amqp-examples
    build: [dotnet, build, advanced/05-a-standing-load-something-else-can-watch-csharp, -o, "${state}/standing-load-dotnet"]
    command: ["${state}/standing-load-dotnet/05-a-standing-load-something-else-can-watch-csharp"]
    env:
      ACEMQ_URL: ${broker}/
knownUpstream:
  - client: ruby
    kind: threads
    why: bunny starts a new consumer work pool at each recovery and never stops the old one
    perRecovery: 1.05
    plus: 16
  - client: ruby
    kind: memory
    why: the abandoned work pools keep what their threads held
    factor: 3
