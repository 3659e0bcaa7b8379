# What every soak starts from. The schedule and the allowances are AceMQ's.
workspace: .
reportDir: reports
stateDir: .chaos
gate: endurance
cycles: 240
cycleSeconds: 15
warmupSeconds: 120
sampleSeconds: 30
cooldownSeconds: 60
readings: 3
readingGapSeconds: 5
startupSeconds: 60
stallSeconds: 60
blackholeSeconds: 300
faultSeconds: 0.3
faultCommandSeconds: 60
scope: clients
seed: 1
errorRate: 1
allowances: {descriptors: 16, threads: 16, processes: 16, memoryFactor: 2, latencyFactor: 0}
