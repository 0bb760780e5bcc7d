# Four targets and a relay, for six aircraft that can watch and two that cannot.
mission: {name: watch, hours: 8, hours_between_failures: 10}
posts:
  quay:   {position: [600, 200, 60], worth: 3}
  tanks:  {position: [-900, 700, 60], worth: 2}
  bridge: {position: [300, -1600, 60]}
  mole:   {position: [1400, 1100, 90], worth: 0}
  roads:  {position: [2600, 2000, 90], worth: 2, via: mole}
ground: {packs: 20, chargers: 8, charge_minutes: 50, turnaround_minutes: 3, crews: 2, repair_minutes: 30}
aircraft:
  - &quad {name: uav1, pad: [-10, -15, 0], endurance_minutes: 30, cruise_speed: 12}
  - {<<: *quad, name: uav2, pad: [-10, -5, 0]}
  - {<<: *quad, name: uav3, pad: [-10, 5, 0]}
  - {<<: *quad, name: uav4, pad: [-10, 15, 0]}
  - {<<: *quad, name: uav5, pad: [10, -15, 0]}
  - {<<: *quad, name: uav6, pad: [10, -5, 0]}
  - &link {name: link1, pad: [10, 5, 0], endurance_minutes: 38, cruise_speed: 10, can_watch: false}
  - {<<: *link, name: link2, pad: [10, 15, 0]}
