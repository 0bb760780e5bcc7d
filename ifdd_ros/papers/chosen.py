"""What `ifdd-ros reproduce --search` chose: α₀, N₀, then the representation's own parameter."""

CHOSEN = {
    "pendulum greedy_gq ifdd_plus": "1 100 0.1",
    "pendulum q_learning ifdd_plus": "1 100 0.1",
    "pendulum sarsa ifdd_plus": "1 100 0.1",
    "pendulum greedy_gq fixed": "0.1 100",
    "pendulum q_learning fixed": "0.1 100",
    "pendulum sarsa fixed": "0.1 100",
    "pendulum sarsa ifdd": "1 100 1",
    "pendulum sarsa tabular": "0.1 100",
    "pendulum sarsa atc": "1 100 50",
    "pendulum sarsa sdm": "0.1 100 0.1",
    "pendulum sarsa arifdd": "100",  # with iFDD's others
    "coarse sarsa ifdd": "1 100 10",
    "coarse sarsa arifdd": "1",  # with iFDD's others
    "blocksworld greedy_gq ifdd_plus": "0.1 1000 0.05",
    "blocksworld q_learning ifdd_plus": "0.1 1000 0.05",
    "blocksworld sarsa ifdd_plus": "0.1 1e6 0.05",
    "blocksworld greedy_gq fixed": "0.1 1000",
    "blocksworld q_learning fixed": "0.1 100",
    "blocksworld sarsa fixed": "1 100",
    "blocksworld sarsa ifdd": "0.1 1000 1",
    "blocksworld sarsa tabular": "0.1 1000",
    "blocksworld sarsa atc": "0.1 1e6 10",
    "blocksworld sarsa sdm": "1 1000 0.1",
    "blocksworld sarsa arifdd": "10",  # with iFDD's others
    "pst greedy_gq ifdd_plus": "1 1000 150",
    "pst q_learning ifdd_plus": "1 1000 150",
    "pst sarsa ifdd_plus": "1 1000 150",
    "pst greedy_gq fixed": "1 1000",
    "pst q_learning fixed": "1 1000",
    "pst sarsa fixed": "1 1000",
    "psm sarsa ifdd": "1 1000 1e4",
    "psm sarsa fixed": "1 1000",
    "psm sarsa tabular": "0.1 100",
    "psm sarsa atc": "0.1 1e6 50",
    "psm sarsa sdm": "1 1e6 0.5",
    "psm sarsa arifdd": "1e6",  # with iFDD's others
    "rescue sarsa ifdd": "1 1000 1000",
    "rescue sarsa fixed": "1 1000",
    "rescue sarsa tabular": "1 100",
    "rescue sarsa atc": "0.1 1000 10",
    "rescue sarsa sdm": "1 1000 0.3",
    "rescue sarsa arifdd": "1e4",  # with iFDD's others
}
