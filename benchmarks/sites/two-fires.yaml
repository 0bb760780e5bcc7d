# Two targets and two kinds of aircraft, short of chargers.
mission: {name: watch, hours: 8, hours_between_failures: 40}
posts:
  north: {position: [0, 2500, 100], worth: 2}
  east:  {position: [1200, 0, 100]}
ground: {packs: 10, chargers: 4, charge_minutes: 55, turnaround_minutes: 3, repair_minutes: 30}
aircraft:
  - &new {name: new1, pad: [-15, -15, 0], endurance_minutes: 32, cruise_speed: 12}
  - {<<: *new, name: new2, pad: [-5, -5, 0]}
  - &old {name: old1, pad: [5, 5, 0], endurance_minutes: 20, cruise_speed: 9}
  - {<<: *old, name: old2, pad: [15, 15, 0]}
