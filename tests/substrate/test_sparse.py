import networkx
import numpy as np
import pytest

from deap_geaf import behaviors
from deap_geaf.algorithms import Checkpoint, records_of
from deap_geaf.behaviors import SPARSE, Evaluator, Settings, boolean_tasks, retina_tasks
from deap_geaf.behaviors.modularity import modularity
from deap_geaf.errors import InputError
from deap_geaf.plots.behaviors import explain
from tests.helpers import timeless


def test_the_retina_has_kashtan_and_alon_s_objects():
    both, either = retina_tasks("and,or")
    assert (both.targets.sum(), either.targets.sum()) == (64, 192)
    says = dict(
        zip(("".join(map(str, r)) for r in either.inputs.astype(int)), either.targets, strict=True)
    )
    assert [says[f"{left}0000"] for left in ("1000", "1100", "0010", "1010", "0111")] == [
        1,
        1,
        0,
        0,
        1,
    ]
    assert all(says[bits] == says[bits[::-1]] for bits in says)


def test_a_seed_of_locality_begins_with_short_links_alone():
    evaluator = Evaluator(retina_tasks(), Settings(substrate={"hidden": [8]}).sparse())
    lengths = abs(np.subtract.outer(*[np.linspace(-1, 1, 8)] * 2))
    for individual in evaluator.toolbox().population(n=10):
        (module,) = evaluator.model(individual).modules
        exists = module.layers[0].weights[0] != 0
        assert lengths[exists].max() < 1.1
        assert min(exists[lengths < 0.3].mean(), (module.readout != 0).mean()) > 0.7


@pytest.mark.parametrize(
    "settings", [SPARSE, Settings(population=100).sparse()], ids=["cma", "neat"]
)
def test_a_cost_goes_on_removing_links_once_the_tasks_are_solved(settings):
    result = behaviors.search(Evaluator(boolean_tasks("xor,and"), settings.changed(patience=40)))
    first = next(record for record in records_of(result.logbook) if record["solved"])
    assert (result.solved, result.logbook.stopped_by) == (True, "solved")
    assert result.model.links < first["links"]["best"]
    assert result.model.links == min(
        r["links"]["best"] for r in records_of(result.logbook) if r["solved"]
    )


def test_cma_on_a_cppn_resumes_and_its_model_has_the_cppn_that_was_scored():
    def run(generations, **options):
        evaluator = Evaluator(boolean_tasks("xor,0010"), SPARSE.changed(generations=generations))
        return behaviors.search(evaluator, **options)

    run(3, checkpoint=Checkpoint("c.npz"))
    resumed = run(6, checkpoint=Checkpoint("c.npz"))
    assert timeless(resumed.logbook) == timeless(run(6).logbook)
    again = resumed.model.redraw().modules[0]
    np.testing.assert_allclose(again.readout, resumed.model.modules[0].readout, atol=1e-6)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_long_truth_table_s_pictures_keep_their_layout():
    tasks = boolean_tasks("01" * 128)
    result = behaviors.search(Evaluator(tasks, SPARSE.changed(generations=1)))
    for name, figure in explain(result.model, tasks, result.logbook).items():
        figure.savefig(name)
        assert figure.axes[0].get_position().width > 0.1


def test_modularity_is_networkx_s():
    assert modularity(np.array([(0, 1), (1, 2), (3, 4), (4, 5)])) == pytest.approx(0.5)
    assert modularity(np.zeros((0, 2))) == 0
    gaps = []
    for seed in range(20):
        graph = networkx.planted_partition_graph(4, 8, 0.6, 0.03 + seed / 100, seed)
        graph.add_edge(0, 0)
        groups = networkx.community.louvain_communities(graph, seed=seed)
        gaps.append(
            modularity(np.array(graph.edges)) - networkx.community.modularity(graph, groups)
        )
    assert abs(np.mean(gaps)) < 0.005
    assert np.abs(gaps).max() < 0.05  # both are heuristics, and either may do better


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        (Settings(encoding="direct", link_cost=0.1), {}, "needs a substrate"),
        (Settings(link_cost=0.1), {"objectives": {"score": 1, "links": -1}}, "link_cost"),
        (SPARSE.changed(cppn={"node_add_prob": 1}), {}, "node_add_prob"),
        (Settings(cppn={"feed_forward": False}), {}, "feed_forward"),
        (Settings(substrate={"hidden": []}), {}, "several tasks"),
        (Settings(), {"descriptors": ["colour"]}, "descriptor"),
    ],
)
def test_what_cannot_apply_is_refused(settings, options, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator(boolean_tasks(), settings, **options)
