# Four simulated UAVs on the paper's mission, at 50 times real time: a step takes three seconds.
# A simulation lays out its own zones and aircraft where the file gives none.
mission:
  name: pst
simulation:
  enabled: true
  speed: 50
