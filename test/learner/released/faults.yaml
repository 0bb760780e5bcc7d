# A bad day: a mixed fleet, and every kind of fault. Each number is a chance per aircraft and step.
mission:
  uavs: 4
aircraft:
  - {name: uav1, stack: standard}
  - {name: uav2, stack: standard, origin: [5, 0, 0], battery: {scale: 100}}
  - name: uav3
    stack: mavros
    hardware_id: uav3
    mode: {kind: diagnostic}   # from /diagnostics, which needs no mavros_msgs
  - {name: uav4, stack: aerostack2}
simulation:
  enabled: true
  speed: 50
  faults:
    dropout: 0.02
    link_loss: 0.01
    delay: 0.02
    nan: 0.02
    frozen_pose: 0.01
    weak_pack: 0.02
    pack_swap: 0.05
  script:
    - {aircraft: uav3, kind: takeover, step: 6, steps: 2}
