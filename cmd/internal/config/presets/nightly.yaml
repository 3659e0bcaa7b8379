# What every nightly starts from. A file without legs is its own one leg.
nightly:
  dir: ~/.cmcp-soak
  commandSeconds: 3600
  legs: [{name: soak}]
