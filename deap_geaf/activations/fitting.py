"""From a chosen network to a trained model."""

from itertools import chain

import numpy as np

from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.model import Member, Model
from deap_geaf.activations.native.trainer import groups, train
from deap_geaf.activations.network import Network, Replicates
from deap_geaf.activations.protocols import PaperProtocol, replicates_for
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.expressions import parse

# The delivered model may take this many times the work of one evaluation.
_FINAL_WORK = 6
_FEWEST_TRAININGS = 2


def fit_baseline(model: Model, evaluator: Evaluator) -> Model | None:
    """A model with ReLU for every activation, and all else as in the given one."""
    return fit_model(model.network.with_activation(parse("relu")), evaluator)


def plan(network: Network, evaluator: Evaluator) -> tuple[Network, int]:
    """The network as it is finally trained, and how many times."""
    data, settings = evaluator.data, evaluator.genome.settings
    count = max(evaluator.genome.members(network), replicates_for(len(data)))
    if settings.max_work is None:
        return network, count
    budget = _FINAL_WORK * settings.max_work
    affordable = int(budget / network.work(*data.shape, len(data)))
    count = min(count, max(affordable, _FEWEST_TRAININGS))
    return network.within(budget / count, *data.shape, len(data)), count


def fit_model(network: Network, evaluator: Evaluator) -> Model | None:
    """Train on all of the evaluator's rows. Returns None if every training fails.

    Where there is room for fewer members than were trained, those with the lowest loss stay.
    Under the paper's protocol, the model is the very network that was scored.
    """
    data = evaluator.data
    seeds: np.ndarray
    if isinstance(evaluator.protocol, PaperProtocol):
        seeds, rows = evaluator.protocol.replicates.seeds, evaluator.protocol.replicates.train_rows
    else:
        network, count = plan(network, evaluator)
        seeds, rows = evaluator.rng("model").integers(2**63, size=count), np.arange(len(data))

    def fit(group: slice) -> list[tuple[float, Member, int]]:
        trained = train(network, data.problem, Replicates(seeds[group], rows, []))
        results = []
        for r in np.flatnonzero(~trained.failed):
            learned = (float(f"{c:.7g}") for constants in trained.learned for c in constants[r])
            # Parsed again, they are the very trees that a saved model will load.
            expressions = [parse(e.with_learned(learned).text) for e in network.expressions]
            member = Member(expressions, [layer[r] for layer in trained.weights])
            results.append((trained.final_losses[r], member, int(trained.steps[r])))
        return results

    parts = map_in_threads(fit, groups(len(seeds), max(network.widths)), evaluator.jobs)
    results = sorted(chain(*parts), key=lambda result: result[0])
    if not results:
        return None
    evaluator.counts["training_steps"] += sum(steps for _, _, steps in results)
    members = [member for _, member, _ in results[: evaluator.genome.members(network)]]
    return Model(network, members, data.preprocessor, data.target)
