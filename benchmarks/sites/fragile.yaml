# A far target, and aircraft that fail about once an hour.
mission: {name: watch, hours: 8, hours_between_failures: 1}
posts:
  wreck: {position: [3000, 0, 80]}
ground: {packs: 18, chargers: 10, charge_minutes: 45, turnaround_minutes: 2, repair_minutes: 10}
aircraft:
  - &quad {name: uav1, pad: [0, -15, 0], endurance_minutes: 35, cruise_speed: 10}
  - {<<: *quad, name: uav2, pad: [0, -5, 0]}
  - {<<: *quad, name: uav3, pad: [0, 5, 0]}
  - {<<: *quad, name: uav4, pad: [0, 15, 0]}
