# A target behind a relay, and three unreliable aircraft.
mission: {name: watch, hours: 8, hours_between_failures: 1.5}
posts:
  ridge:  {position: [1000, 0, 90], worth: 0}
  valley: {position: [2000, 0, 90], via: ridge}
ground: {packs: 14, chargers: 8, charge_minutes: 45, turnaround_minutes: 3, repair_minutes: 10}
aircraft:
  - &quad {name: uav1, pad: [0, -10, 0], endurance_minutes: 25, cruise_speed: 10}
  - {<<: *quad, name: uav2, pad: [0, 0, 0]}
  - {<<: *quad, name: uav3, pad: [0, 10, 0]}
