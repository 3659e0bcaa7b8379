# A nightly for an MCP server written in Node: rebuild it, then call one of its
# tools for three hours over each transport. Save it as soak.yaml in the
# server's project, put in its own commands and tool, and try the wiring:
#
#   SOAK_DURATION=60 SOAK_WARMUP=10 SOAK_INTERVAL=5 soakctl nightly
#
# The commands and the tool here are those of @modelcontextprotocol/server-everything.
gate: drift
durationSeconds: 10800
# Node's resident memory swings as its heap is collected.
allowances: {memoryFactor: 1.5}

launch:
  stdio:
    activity:
      driver: mcp
      command: [node, dist/index.js, stdio]
      tool: echo
      arguments: {message: "soak {cycle}"}
      rate: 50
  http:
    env: {PORT: 3001}
    activity:
      driver: mcp
      command: [node, dist/index.js, streamableHttp]
      url: http://127.0.0.1:3001/mcp
      tool: echo
      arguments: {message: "soak {cycle}"}
      rate: 50

nightly:
  dir: ~/soaks/mcp-server
  rebuild: [[npm, ci], [npm, run, build]]
  keepDays: 30
  legs:
    - {name: stdio, clients: [stdio]}
    - {name: http, clients: [http]}
