# One target, with enough of everything.
mission: {name: watch, hours: 8, hours_between_failures: 40}
posts:
  gate: {position: [800, 0, 40]}
ground: {packs: 10, chargers: 4, charge_minutes: 50, turnaround_minutes: 3, repair_minutes: 30}
aircraft:
  - &quad {name: uav1, pad: [0, -10, 0], endurance_minutes: 25, cruise_speed: 8}
  - {<<: *quad, name: uav2, pad: [0, 0, 0]}
  - {<<: *quad, name: uav3, pad: [0, 10, 0]}
