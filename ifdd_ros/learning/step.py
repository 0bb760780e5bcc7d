"""Algorithm 1 of the 2013 paper: the one step that training, the live node and replay all call."""

import math
from typing import NamedTuple

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Floats, Ints, State, copy_first
from ifdd_ros.learning.chance import below, uniform
from ifdd_ros.learning.protocols import NONE, Phi, Weights
from ifdd_ros.learning.values import Values, dot, q_value, td_error

GREEDY_GQ, Q_LEARNING, SARSA = range(3)
# Entries of `Learner.counts`. ACTION is the last one chosen, and SOURCE says how.
STEPS, EPISODES, ACTION, SOURCE = range(4)
GREEDY, EXPLORED, GUIDED = range(3)
# Entries of `Learner.gauges`: the mean square TD error, the last one, and Q of the last choice.
VARIANCE, DELTA, VALUE = range(3)
_NOISE_WINDOW = 1000
_DAMPING = 20.0  # when α decays by feature, a lone new feature takes about 1/this of the error


class Update(NamedTuple):
    rule: int
    gamma: float
    alpha: float  # α₀
    patience: float  # N₀
    by_feature: bool  # α decays with each feature's own updates, not with episodes
    beta: float  # β / α


class Behaviour(NamedTuple):
    """How actions are chosen. With all at 0, greedily."""

    guidance: float = 0.0  # the chance of following the mission's rule
    epsilon: float = 0.0  # else the chance of a random choice for one part of the action
    wander: bool = False  # whether a random choice covers all its parts


class Learner(NamedTuple):
    update: Update
    values: Values
    weights: Weights
    state: State  # s
    phi: Phi  # φ(s, a)
    next_phi: Phi  # φ(s′, a′)
    counts: Ints
    gauges: Floats
    rng: Ints


@inlined
def step(
    learner: Learner,
    behaviour: Behaviour,
    taken: int,
    reward: float,
    duration: float,
    state: State,
    terminal: bool,
) -> int:
    """Learn from having reached `state` by `taken`, then choose the next action.

    With `taken` as NONE, nothing is learned: an episode starts, or the last step was not sound.
    What follows is discounted by γ to the power of `duration`, which is 1 in the papers.
    """
    values, counts, phi, next_phi = learner.values, learner.counts, learner.phi, learner.next_phi
    action = NONE
    if not terminal:
        values.phi_of_state(state, next_phi)
    if taken != NONE:
        if taken != counts[ACTION]:
            values.phi_of_state(learner.state, phi)
            values.phi_of_action(learner.state, taken, phi)
        next_value = 0.0
        if not terminal:
            action = values.greedy(state, next_phi, learner.weights.theta, learner.rng)
            if learner.update.rule == SARSA:
                action = _choose(learner, behaviour, state, action, NONE)
            values.phi_of_action(state, action, next_phi)
            next_value = q_value(learner.weights.theta, next_phi)
        discount = learner.update.gamma if duration == 1 else learner.update.gamma**duration
        delta = td_error(learner.weights.theta, phi, reward + discount * next_value)
        _update_weights(learner, delta, discount, terminal)
        values.to_described_state(learner.state, taken)
        noise = _gauge(learner, delta)
        if values.features.discover(learner.state, phi, delta, noise, learner.weights, learner.rng):
            values.phi_of_state(state, next_phi)
    if terminal:
        counts[ACTION] = NONE
        return NONE
    if taken == NONE or learner.update.rule != SARSA:
        action = _choose(learner, behaviour, state, action, taken)
    values.phi_of_action(state, action, next_phi)
    _remember(learner, state, action)
    return action


@inlined
def _update_weights(learner: Learner, delta: float, discount: float, terminal: bool) -> None:
    """Equations 4 and 5. With β = 0, ω stays 0 and they are Q-learning's and Sarsa's update."""
    update, phi, next_phi = learner.update, learner.phi, learner.next_phi
    theta, omega, visits = learner.weights.theta, learner.weights.omega, learner.weights.visits
    beta = update.beta if update.rule == GREEDY_GQ else 0.0
    expected_delta = dot(omega, phi) if beta > 0 else 0.0  # ωᵀφ(s, a)
    alpha = _step_size(learner)
    for i in range(phi.length[0]):
        f, a = phi.ids[i], phi.column[0]
        rate = alpha * _own_rate(update, visits[f]) * phi.values[i]
        theta[f, a] += rate * delta
        omega[f, a] += beta * rate * (delta - expected_delta)
    if expected_delta != 0 and not terminal:
        for i in range(next_phi.length[0]):
            f, a = next_phi.ids[i], next_phi.column[0]
            rate = alpha * _own_rate(update, visits[f]) * next_phi.values[i]
            theta[f, a] -= rate * discount * expected_delta
    for i in range(phi.length[0]):
        visits[phi.ids[i]] += 1


@inlined
def _step_size(learner: Learner) -> float:
    """αₜ = α₀/k × (N₀ + 1)/(N₀ + episode^1.1), with k the number of active features."""
    update, phi = learner.update, learner.phi
    active = 0.0
    for i in range(phi.length[0]):
        active += phi.values[i] * _own_rate(update, learner.weights.visits[phi.ids[i]])
    if update.by_feature:
        return float(update.alpha / (active + _DAMPING))
    decay = (update.patience + 1) / (update.patience + (learner.counts[EPISODES] + 1) ** 1.1)
    return float(update.alpha / active * decay) if active > 0 else 0.0


@inlined
def _own_rate(update: Update, visits: float) -> float:
    return update.patience / (update.patience + visits) if update.by_feature else 1.0


@inlined
def _gauge(learner: Learner, delta: float) -> float:
    """Count the step, and give the recent root mean square of the TD error."""
    gauges = learner.gauges
    learner.counts[STEPS] += 1
    window = min(learner.counts[STEPS], _NOISE_WINDOW)
    gauges[VARIANCE] += (delta * delta - gauges[VARIANCE]) / window
    gauges[DELTA] = delta
    return math.sqrt(gauges[VARIANCE])


@inlined
def _choose(learner: Learner, behaviour: Behaviour, state: State, greedy: int, taken: int) -> int:
    """ε-greedy. `greedy` was the greedy action before the update for `taken`; each may be NONE."""
    values, theta, rng = learner.values, learner.weights.theta, learner.rng
    task = values.task
    draw = uniform(rng) if behaviour.guidance + behaviour.epsilon > 0 else 1.0
    if draw < behaviour.guidance:
        learner.counts[SOURCE] = GUIDED
        return task.suggest(state)
    explore = draw < behaviour.guidance + behaviour.epsilon
    learner.counts[SOURCE] = EXPLORED if explore else GREEDY
    all_parts = explore and (behaviour.wander or task.turns == 1)
    action = greedy
    if all_parts:
        action = task.suggest(state) if task.turns > 1 else NONE
    elif greedy == NONE:
        action = values.greedy(state, learner.next_phi, theta, rng)
    elif taken != NONE:
        action = values.reconsider(state, learner.next_phi, theta, rng, greedy, taken)
    if explore:
        first = 0 if all_parts else below(rng, task.turns)
        for turn in range(first, task.turns if all_parts else first + 1):
            count = task.options(state, action, turn, values.actions)
            action = values.actions[below(rng, count)] if count else action
    return action


@inlined
def _remember(learner: Learner, state: State, action: int) -> None:
    """s ← s′"""
    phi, next_phi = learner.phi, learner.next_phi
    copy_first(len(state), state, learner.state)
    copy_first(next_phi.length[0], next_phi.ids, phi.ids)
    copy_first(next_phi.length[0], next_phi.values, phi.values)
    phi.length[0], phi.column[0] = next_phi.length[0], next_phi.column[0]
    phi.known[0], phi.toll[0] = next_phi.known[0], next_phi.toll[0]
    learner.counts[ACTION] = action
    learner.gauges[VALUE] = q_value(learner.weights.theta, phi)
