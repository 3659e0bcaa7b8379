# Laid over the defaults under the drift gate. The schedule and the limits are cMCP's.
durationSeconds: 120
warmupSeconds: 30
sampleSeconds: 5
readings: 0
errorRate: 0.01
allowances: {descriptors: 0, threads: 0, processes: 0, memoryFactor: 1.15, latencyFactor: 2}
instrument: [descriptors]
