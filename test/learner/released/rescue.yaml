# Rescue: a medic and a relay, at 50 times real time. These are the mission's defaults.
# A simulation lays out a zone for each node (base, node1, ...) where the file gives none.
mission:
  name: rescue
  fuel: 10
  edges: [[0, 1], [0, 2], [1, 3], [1, 4], [2, 4], [2, 5], [3, 6],
          [4, 6], [4, 7], [5, 7], [6, 8], [7, 9], [8, 9]]
  people:                # chance: that one attempt succeeds
    - {node: 2, count: 1, chance: 1.0}
    - {node: 3, count: 2, chance: 0.9}
    - {node: 4, count: 1, chance: 0.8}
    - {node: 5, count: 2, chance: 0.5}
    - {node: 6, count: 2, chance: 0.7}
    - {node: 7, count: 3, chance: 0.6}
    - {node: 8, count: 5, chance: 0.4}
    - {node: 9, count: 3, chance: 0.9}
aircraft:                # the medic first
  - {name: medic}
  - {name: relay}
simulation:
  enabled: true
  speed: 50
