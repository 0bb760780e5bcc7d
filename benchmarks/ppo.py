"""The default learner beside Stable-Baselines3's masked PPO, on PST: ppo.py [PEER_PYTHON]

PPO has its default settings and one thread. It gets our guard as its action mask, and rewards
scaled by VecNormalize. Each learner has one seed, and is scored on the same episodes.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROLLOUT = 2048  # PPO learns after this many steps
STAGES = [ROLLOUT * rollouts for rollouts in (1, 5, 25, 100)]
EPISODES = 10
INSTALL = """This needs the peer, in an environment of its own:
    python3 -m venv peer && peer/bin/pip install torch sb3-contrib pyyaml
    python benchmarks/ppo.py peer/bin/python"""


def environment():
    import gymnasium

    import ifdd_ros.gym  # noqa: F401

    return gymnasium.make("ifdd_ros/PST-v0", guard=True)


def score(act):
    """The mean return, the CPU µs of each decision, and those of the environment's step."""
    env, earned, decisions, steps = environment(), 0.0, [], []
    for seed in range(EPISODES):
        (state, info), ended = env.reset(seed=seed), [False]
        while not any(ended):
            began = time.thread_time()
            action = act(state, info["action_mask"])
            decided = time.thread_time()
            state, reward, *ended, info = env.step(action)
            steps.append(time.thread_time() - decided)
            decisions.append(decided - began)
            earned += reward
    p50, p99 = np.percentile(decisions, (50, 99)) * 1e6
    return {"return": earned / EPISODES, "p50": p50, "p99": p99, "env": np.mean(steps) * 1e6}


def theirs():
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    torch.set_num_threads(1)
    env = VecNormalize(DummyVecEnv([environment]), norm_obs=False)
    model, seconds = MaskablePPO("MlpPolicy", env, n_steps=ROLLOUT, seed=0, device="cpu"), 0.0

    def act(state, mask):
        return int(model.predict(state, action_masks=mask, deterministic=True)[0])

    for stage in STAGES:
        began = time.process_time()
        model.learn(stage - model.num_timesteps, reset_num_timesteps=False)
        seconds += time.process_time() - began
        yield score(act) | {"seconds": seconds}


def ours():
    from ifdd_ros import Policy, settings
    from ifdd_ros.experiments.train import Training
    from ifdd_ros.missions.pst.rules import pack

    training, seconds = Training(settings.load(None, ["learner.keep_best=false"])), 0.0
    for stage in STAGES:
        began = time.process_time()
        training.advance(stage - training.steps)
        seconds += time.process_time() - began
        policy = Policy(training.settings, training.finish().policy)
        policy.agent.compile()
        scored = score(lambda state, _, policy=policy: pack(policy.act(state.reshape(-1, 4))))
        yield scored | {"seconds": seconds}


def compare(python):
    from policies import row

    root = Path(__file__).resolve().parents[1]
    settings = {"PYTHONPATH": f"{root}{os.pathsep}{root / 'sim'}", "OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([python, __file__, "--as-peer"], env=os.environ | settings)
    ppo, mine = json.loads(output), list(ours())
    row("Steps", "Our return", "CPU s", "PPO's return", "CPU s")
    for stage, *pair in zip(STAGES, mine, ppo, strict=True):
        row(stage, *(cell for one in pair for cell in (one["return"], f"{one['seconds']:.2f}")))
    row("CPU µs", "A learning step", "A decision, p50", "p99")
    for name, last in (("Ours", mine[-1]), ("PPO", ppo[-1])):
        row(name, last["seconds"] / STAGES[-1] * 1e6, last["p50"], last["p99"])
    print(f"Of PPO's step, the environment takes about {ppo[-1]['env']:.0f} µs.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--as-peer"]:
        print(json.dumps(list(theirs())))
    elif sys.argv[1:] and Path(sys.argv[1]).is_file():
        compare(sys.argv[1])
    else:
        print(INSTALL)
