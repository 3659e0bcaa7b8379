# The two soak drivers of a cMCP checkout.
clients: [stdio]
launch:
  stdio:
    command:
      - tests/soak/soak_driver
      - --server=./examples/echo-server
      - --duration=${durationSeconds}
      - --sample-interval=${sampleSeconds}
      - ${churnFlag}
  http:
    command:
      - tests/soak/soak_http_driver
      - --server=./tests/soak/echo_http_server
      - --duration=${durationSeconds}
      - --sample-interval=${sampleSeconds}
      - ${churnFlag}
    env:
      CMCP_HTTP_ACCEPT_RATE: 0
