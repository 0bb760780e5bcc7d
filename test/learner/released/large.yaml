# Eight UAVs keep two cameras on a target that is two relay hops away.
mission:
  name: pst
  uavs: 8
  fuel: 16
  relays: 2
  cameras: 2
simulation:
  enabled: true
  speed: 50
