# One target, from a truck: three ArduCopters or PX4s on one radio. Copy it, and put in your numbers.
#   ifdd-ros plan site.yaml     what this kit covers
#   ifdd-ros demo site.yaml     rehearse it in the simulator
#   ifdd-ros fly site.yaml      fly it
mission:
  name: watch
  hours: 8                     # of a planned watch; a real one runs until it is stopped
  hours_between_failures: 40   # flight hours
posts:                         # metres east, north and up; or latitude, longitude and height
  gate: {position: [800, 0, 40]}
ground:
  packs: 10                    # with those in the aircraft
  chargers: 4
  charge_minutes: 50           # from the reserve to full
  turnaround_minutes: 3        # a swap
aircraft:
  - &quad
    name: uav1
    stack: mavlink
    connection: /dev/ttyUSB0,57600
    system_id: 1
    pad: {position: [0, -10, 0], latitude: 47.397742, longitude: 8.545594}
    endurance_minutes: 25      # from full to the reserve
    cruise_speed: 8            # m/s
    battery: {reserve: 0.2}
  - {<<: *quad, name: uav2, system_id: 2, pad: [0, 0, 0]}
  - {<<: *quad, name: uav3, system_id: 3, pad: [0, 10, 0]}
