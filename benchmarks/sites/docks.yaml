# A target behind a relay, with docks and no crew.
mission: {name: watch, hours: 12, hours_between_failures: 40}
posts:
  mast:  {position: [700, 0, 60], worth: 0}
  fence: {position: [1500, 300, 60], via: mast}
ground: {docks: true, charge_minutes: 40, turnaround_minutes: 2, repair_minutes: 120}
aircraft:
  - &quad {name: uav1, pad: [0, -15, 0], endurance_minutes: 30, cruise_speed: 12}
  - {<<: *quad, name: uav2, pad: [0, -5, 0]}
  - {<<: *quad, name: uav3, pad: [0, 5, 0]}
  - {<<: *quad, name: uav4, pad: [0, 15, 0]}
