"""From settings to a learner that has learned nothing yet."""

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.learning import step
from ifdd_ros.learning.arrays import ints
from ifdd_ros.learning.chance import stream
from ifdd_ros.learning.features.arifdd import AdaptiveResolution
from ifdd_ros.learning.features.atc import AdaptiveTiles
from ifdd_ros.learning.features.graded import Graded
from ifdd_ros.learning.features.ifdd import Conjunctions
from ifdd_ros.learning.features.indicators import Indicators
from ifdd_ros.learning.features.random_expansion import RandomExpansion
from ifdd_ros.learning.features.sdm import Memory
from ifdd_ros.learning.features.tabular import Table
from ifdd_ros.learning.prediction import ByState
from ifdd_ros.learning.problem import Problem
from ifdd_ros.learning.protocols import NONE, Foreseeable, Phi, Representation, Weights
from ifdd_ros.learning.step import Learner, Update
from ifdd_ros.learning.values import ByAction, ByAfterstate, Values
from ifdd_ros.settings.learner import LearnerSettings

MAX_COLUMNS = 3**7
_RULES = {"greedy_gq": step.GREEDY_GQ, "q_learning": step.Q_LEARNING, "sarsa": step.SARSA}
_RULES["td"] = step.SARSA  # over `ByState`


def assemble(problem: Problem, settings: LearnerSettings) -> Learner:
    gamma = problem.gamma if settings.gamma is None else settings.gamma
    predicts = settings.rule == "td"
    afterstates = settings.afterstates and problem.foreseeable and not predicts
    columns = 1 if afterstates or predicts else problem.actions
    if columns > MAX_COLUMNS:
        raise InputError(
            f"learner.afterstates: without them each of the {columns} actions has weights of its "
            f"own, and the limit is {MAX_COLUMNS}"
        )
    features = _representation(problem, settings, afterstates, columns)
    actions = ints(problem.options + 1)
    start = settings.optimism * problem.best_reward / (1 - gamma) if gamma < 1 else 0.0
    values: Values
    if predicts:
        values = ByState(problem.task, features, actions, start)
    elif afterstates:
        task: Foreseeable = problem.task  # type: ignore[assignment]
        # This step's reward and the next one's are known, so optimism is about the rest.
        start *= gamma * gamma
        trust = 1.0 if problem.meter else gamma
        values = ByAfterstate(task, features, actions, problem.blank.copy(), start, trust)
    else:
        scratch = actions, np.zeros(columns), actions.copy(), ints(1)
        values = ByAction(problem.task, features, *scratch, start, settings.ties == "random")
    update = Update(
        rule=_RULES[settings.rule],
        gamma=float(gamma),
        alpha=float(settings.alpha0),
        patience=float(settings.n0),
        by_feature=settings.decay == "feature",
        beta=float(settings.beta),
    )
    shape = features.capacity, columns
    weights = Weights(np.zeros(shape), np.zeros(shape), np.zeros(features.capacity))
    return around(update, values, weights, problem, settings.seed)


def around(
    update: Update, values: Values, weights: Weights, problem: Problem, seed: int
) -> Learner:
    """A learner with these features and weights, and no step under way."""
    phi, next_phi = (Phi.empty(values.features.most_active + 1) for _ in range(2))
    counts, rng = ints(4), stream(seed, "learner")
    counts[step.ACTION] = NONE
    state = problem.blank.copy()
    return Learner(update, values, weights, state, phi, next_phi, counts, np.zeros(3), rng)


def _representation(
    problem: Problem, settings: LearnerSettings, afterstates: bool, columns: int
) -> Representation:
    # Commands name UAVs, so features that do not can only describe where the commands lead.
    symmetric = problem.symmetric if settings.symmetry and afterstates else None
    encoder = symmetric or Indicators.of(problem.variables)
    variables, budget = problem.variables, int(settings.memory_mb * 2**20)
    weight_bytes = 16 * columns + 8
    if problem.meter:
        return Graded.of(problem.meter, variables, settings, weight_bytes)
    match settings.features:
        case "tabular":
            return Table.of(encoder, budget, weight_bytes)
        case "atc":
            patience = settings.split_patience
            return AdaptiveTiles.of(variables, patience, columns, budget, weight_bytes)
        case "sdm":
            return Memory.of(variables, settings.radius, budget, weight_bytes)
        case "arifdd":
            return AdaptiveResolution.of(encoder, variables, settings, weight_bytes)
        case "random":
            return RandomExpansion.of(encoder, variables, problem.blank, settings, weight_bytes)
    return Conjunctions.of(encoder, settings, weight_bytes)
