# Nobody on the ground: each aircraft charges on its own dock, and may leave before it is full.
mission: {name: watch, hours: 12}
posts:
  yard:  {position: [500, 200, 50], worth: 2}
  fence: {position: [-300, 900, 50]}
ground: {docks: true, charge_minutes: 40, turnaround_minutes: 2, repair_minutes: 120}
aircraft:
  - &quad {name: uav1, pad: [-15, 0, 0], endurance_minutes: 30, cruise_speed: 12}
  - {<<: *quad, name: uav2, pad: [-5, 0, 0]}
  - {<<: *quad, name: uav3, pad: [5, 0, 0]}
  - {<<: *quad, name: uav4, pad: [15, 0, 0]}
