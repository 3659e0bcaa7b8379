# The nightly of a cMCP checkout.
nightly:
  rebuild: [[make, clean], [make], [make, soak-build, soak-http-build]]
  legs:
    - {name: stdio, gate: drift, clients: [stdio]}
    - {name: http, gate: drift, clients: [http]}
