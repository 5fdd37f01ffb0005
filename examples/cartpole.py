"""One network balances poles from 0.2 to 2 m long, and then one that it never met.

Needs the `control` extra.
"""

from deap_geaf import behaviors
from deap_geaf.plots.episodes import animate
from deap_geaf.tracking import MLflowLogger

tasks = behaviors.episode_tasks([f"CartPole-v1,length={half}" for half in (0.1, 0.3, 1.0)])
(unseen,) = behaviors.episode_tasks("CartPole-v1")

with MLflowLogger(params={"seed": 0}) as logger:
    result = behaviors.search(behaviors.EpisodeEvaluator(tasks), seed=0, callbacks=[logger])
    logger.log_metrics({"unseen_return": result.scores})
    animate(result.model.described({"length": 0.5}), [unseen], "cartpole.gif")
    logger.log_artifact("cartpole.gif")

print(f"Mean returns of 500 on unseen episodes: {result.scores}. See cartpole.gif.")
