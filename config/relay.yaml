# A target behind a ridge, which counts only while a relay is held, and a nearer one in plain sight.
# There are two kinds of aircraft, and the chargers cannot keep up with all three posts.
mission: {name: watch, hours: 8, hours_between_failures: 20}
posts:
  ridge:  {position: [900, 100, 90], worth: 0}
  valley: {position: [1800, 300, 90], worth: 3, via: ridge}
  road:   {position: [200, -700, 50]}
ground: {packs: 12, chargers: 4, charge_minutes: 50, turnaround_minutes: 3}
wind: {speed: 3, from: 270}
aircraft:
  - &quad {name: uav1, pad: [0, -15, 0], endurance_minutes: 30, cruise_speed: 12}
  - {<<: *quad, name: uav2, pad: [0, -5, 0]}
  - {<<: *quad, name: uav3, pad: [0, 5, 0]}
  - {name: link1, pad: [0, 15, 0], endurance_minutes: 36, cruise_speed: 10, can_watch: false}
