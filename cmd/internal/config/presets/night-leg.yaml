# Laid over the drift defaults in a nightly's leg.
durationSeconds: 21600
warmupSeconds: 600
sampleSeconds: 30
