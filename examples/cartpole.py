"""One network balances Gymnasium's pole while it drives left, stays put or drives right.

A step earns 1 at the goal, and nothing two metres away or once the pole has fallen. On unseen
episodes each task returns at least 240 of 300; standing still would earn 150 for left and right.
The network is not told the goal: only its NT vector and activation differ.

Needs the `control` extra.
"""

import gymnasium
import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

from deap_geaf import behaviors
from deap_geaf.tracking import MLflowLogger

GOALS, STEPS = {"left": -1.0, "stay": 0.0, "right": 1.0}, 300


def play(networks, episodes=8, seed=0):
    """The mean return of each network on each task, and the states along the way."""
    shape = len(networks), len(GOALS), episodes
    carts = gymnasium.make_vec("CartPole-v1", int(np.prod(shape)), "vector_entry_point")
    carts.reset(seed=seed)
    starts = np.random.default_rng(seed).uniform(-0.05, 0.05, (episodes, 4))
    state = np.broadcast_to(starts, (*shape, 4))  # every network meets the same episodes
    carts.unwrapped.state = state.reshape(-1, 4).T.copy()
    goals, upright, returns, film = np.array([[*GOALS.values()]]).T, True, 0, []
    for _ in range(STEPS):
        push_right = networks(state * (1, 1, 10, 1)) > 0.5
        state, _, fallen, _, _ = carts.step(push_right.astype(int).ravel())
        state, upright = state.reshape(*shape, 4), upright & ~fallen.reshape(shape)
        returns += upright * np.maximum(1 - abs(state[..., 0] - goals) / 2, 0)
        film.append(state[0, :, 0].copy())
    return returns.mean(axis=2), film


def animate(film, path):
    figure = Figure((5, 3), layout="constrained")
    poles = []
    for axes, (name, goal) in zip(figure.subplots(len(GOALS)), GOALS.items(), strict=True):
        axes.set(xlim=(-2.4, 2.4), ylim=(-0.2, 1.1), xticks=[], yticks=[], ylabel=name)
        axes.axvline(goal, color="grey", linestyle=":")
        poles += axes.plot([], [], "s-", linewidth=3, markersize=12, markevery=[0])

    def draw(states):
        for pole, (x, _, angle, _) in zip(poles, states, strict=True):
            pole.set_data([x, x + np.sin(angle)], [0, np.cos(angle)])

    FuncAnimation(figure, draw, film[::5]).save(path, "pillow", fps=10)


settings = behaviors.Settings(
    encoding="direct",
    hidden=(6,),
    modulation=behaviors.Modulation(strength=0.3),
    plus=True,
    patience=None,
    threshold=260 / STEPS,
    population=256,
    generations=60,
)
evaluator = behaviors.Evaluator(
    [behaviors.Task(name) for name in GOALS],
    settings,
    fitness=lambda networks: play(networks)[0] / STEPS,
    shape=(4, 1),
)
with MLflowLogger(params={"seed": 0}) as logger:
    model = behaviors.search(evaluator, seed=0, callbacks=[logger]).model
    returns, film = play(model.networks(), episodes=100, seed=1)
    unseen = dict(zip(GOALS, returns[0].round(1).tolist(), strict=True))
    logger.log_metrics({"unseen_return": unseen})
    animate(film, "cartpole.gif")
    logger.log_artifact("cartpole.gif")

print(f"Mean return of {STEPS} on 100 unseen episodes: {unseen}. See cartpole.gif.")
