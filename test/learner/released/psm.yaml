# The slides' Persistent Surveillance Mission: the same rules with three UAVs.
mission:
  name: psm
simulation:
  enabled: true
  speed: 50
