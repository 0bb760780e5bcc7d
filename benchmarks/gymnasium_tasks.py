"""The default learner on Gymnasium's CartPole and Taxi: python benchmarks/gymnasium_tasks.py"""

import time

import gymnasium
import numpy as np

from ifdd_ros.cli.tables import table
from ifdd_ros.gym import Learner

SEEDS = 2
TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))


def taxi_returns(learner):
    """The exact mean return over Taxi's starts: of the learned policy, and of the best one."""
    taxi, horizon = learner.env.unwrapped, learner.env.spec.max_episode_steps
    states = range(len(taxi.P))
    outcomes = np.array([[taxi.P[s][a][0][1:] for a in range(6)] for s in states], np.int64)
    following, reward, over = outcomes.transpose(2, 0, 1)
    chosen = [learner.act(s, {"action_mask": taxi.action_mask(s)}) for s in states]
    learned = best = np.zeros(len(states))
    for _ in range(horizon):
        learned = (reward + (1 - over) * learned[following])[states, chosen]
        best = (reward + (1 - over) * best[following]).max(1)
    return taxi.initial_state_distrib @ learned, taxi.initial_state_distrib @ best


def main():
    rows = []
    for name in ("CartPole-v1", TAXI):
        for seed in range(SEEDS):
            env, began = gymnasium.make(name), time.process_time()
            learner = Learner(env, [f"learner.seed={seed}"]).learn()
            seconds = time.process_time() - began
            got, best = taxi_returns(learner) if name == TAXI else (learner.evaluate().mean, 500)
            figures = got, best, env.spec.reward_threshold, seconds
            rows.append([name, seed, learner.agent.steps, *(f"{x:.2f}" for x in figures)])
    print(table(["task", "seed", "steps", "return", "best possible", "threshold", "CPU s"], rows))


if __name__ == "__main__":
    main()
