# Laid over the defaults in a fast run, which is over before their second reading.
sampleSeconds: 1
readingGapSeconds: 0.25
