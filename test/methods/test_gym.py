import numpy as np
import pytest

gymnasium = pytest.importorskip("gymnasium")

from gymnasium import spaces  # noqa: E402
from gymnasium.utils.env_checker import check_env  # noqa: E402

from ifdd_ros.errors import InputError  # noqa: E402
from ifdd_ros.gym import Learner  # noqa: E402


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["PST", "PSM", "Rescue", "Pendulum", "BlocksWorld"])
def test_our_domains_pass_the_checker(name):
    env = gymnasium.make(f"ifdd_ros/{name}-v0")
    check_env(env.unwrapped)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(300):  # with no regard for the mask
        observation, _, terminated, truncated, info = env.step(env.action_space.sample())
        assert (env.action_masks() == info["action_mask"]).all()
        assert observation in env.observation_space
        if terminated or truncated:
            env.reset()


def test_the_guard_keeps_a_random_fleet_flying_until_the_cap():
    def ending(guard):
        env = gymnasium.make(
            "ifdd_ros/PSM-v0", guard=guard, overrides=["mission.episode_steps=300"]
        )
        info, ended = env.reset(seed=0)[1], [False, False]
        env.action_space.seed(0)
        while not any(ended):
            _, _, *ended, info = env.step(env.action_space.sample(info["action_mask"]))
        return ended

    assert ending(guard=True) == [False, True]
    assert ending(guard=False) == [True, False]


def test_cartpole_is_solved_and_the_policy_survives_a_file(tmp_path):
    env = gymnasium.make("CartPole-v1")
    learner = Learner(env).learn(50_000)
    assert learner.evaluate(30).mean >= env.spec.reward_threshold
    learner.save(tmp_path / "pole.npz")
    assert Learner.load(tmp_path / "pole.npz", env).evaluate(5) == learner.evaluate(5)
    with pytest.raises(InputError, match="not made for this environment"):
        Learner.load(tmp_path / "pole.npz", gymnasium.make("FrozenLake-v1"))


class Parity(gymnasium.Env):
    """Pays 1 for naming the parity of two parts, and 5 for an action that is masked."""

    action_space = spaces.Discrete(3, start=10)
    observation_space = spaces.Dict(
        a=spaces.Discrete(2, start=-1), b=spaces.Tuple([spaces.MultiBinary(1), spaces.Box(0, 0)])
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        a, b = self.np_random.integers(2, size=2)
        self.answer, self.seen = 10 + (a ^ b), {"b": ([b], [0.0]), "a": a - 1}
        return self.seen, {"action_mask": np.array([1, 1, 0])}

    def step(self, action):
        return self.seen, 5.0 if action == 12 else float(action == self.answer), True, False, {}


def test_nested_spaces_offsets_and_masks():
    env = Parity()
    learner = Learner(env).learn(6000)
    assert learner.evaluate(50) == (1, 0)
    assert learner.act(*env.reset()) == env.answer


@pytest.mark.parametrize(
    ("attribute", "space", "cause"),
    [
        ("action_space", spaces.Box(-1, 1), "must be Discrete"),
        ("observation_space", spaces.Text(5), "Text is not supported"),
        ("observation_space", spaces.Box(0, 255, (210, 160, 3), np.uint8), "100800 numbers"),
        ("observation_space", spaces.Discrete(10**9), "limit"),
    ],
)
def test_spaces_out_of_reach_are_refused(attribute, space, cause):
    env = Parity()
    setattr(env, attribute, space)
    with pytest.raises(InputError, match=cause):
        Learner(env)
