"""The delivery under ``max_parameters``: one small network may learn from a large blend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.delivery.blended import Blended
from deap_geaf.activations.delivery.blending import Blender
from deap_geaf.activations.delivery.judging import Judged
from deap_geaf.activations.member import Member
from deap_geaf.activations.operators import individual_of, nearest
from deap_geaf.activations.portfolio import portfolio
from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import Trained
from deap_geaf.activations.validation.protocol import stream
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.fitness import has_failed

# A made-up row is a real one in which each cell has this chance to come from another row.
_SWAPPED = 0.15
_FEWEST_MADE_UP, _MOST_MADE_UP, _MADE_UP_FOR_EACH = 8_000, 50_000, 3
# A teacher's answers have no noise, so its student trains long and is hardly held back.
_STUDYING = {"learning_rate": 0.01, "weight_decay": 0.01, "batch_size": 64}
# The share of ``max_work`` that one training of the student may take.
_STUDENT_WORK = 0.4


class Distilled(Blended):
    """Delivers a student in place of the blend, where it scores better on the same folds.

    The teacher is the portfolio's blend without the bound. The student learns its answers for the
    training rows, and for rows that are made up of their cells.
    """

    def work(self, best: Sequence[Any]) -> float:
        evaluator = self._unbounded.evaluator
        # The teacher's networks are scored, and about half of them again with two seeds.
        teacher = 2 * sum(map(evaluator.cost, self._unbounded.networks(self._starts())))
        students = (
            (len(self.validation.held) + 1) * _STUDENT_WORK * (evaluator.settings.max_work or 0)
        )
        return super().work(best) + teacher + students

    def model_of(self, chosen: Judged) -> tuple[Any, int]:
        teacher, steps = self._teacher()
        if teacher and teacher.score > chosen.score:
            student = self._student(chosen)
            score, trial_steps = self._trial(student, teacher)
            steps += trial_steps
            if score > chosen.score:
                model, final_steps = self._taught(student, teacher)
                steps += final_steps
                if model:
                    return model, steps
        model, final_steps = super().model_of(chosen)
        return model, steps + final_steps

    def refit(self, networks: Sequence[Network]) -> Any:
        """A student's long training overfits real rows, so the portfolio's trainings enter too."""
        genome, like = self.evaluator.genome, networks[0]
        starts = portfolio(genome)[: self.evaluator.settings.finalists]
        others = self.networks(individual_of(start, genome) for start in starts)
        alike = (
            genome.bounded(replace(one.with_activation(like.activations[0]), inputs=like.inputs))
            for one in others
        )
        return super().refit([*dict.fromkeys([*networks, *filter(None, alike)])])

    @cached_property
    def _unbounded(self) -> Blended:
        return Blended(self.evaluator.unbounded())

    def _starts(self) -> list[Any]:
        evaluator = self._unbounded.evaluator
        starts = portfolio(evaluator.genome)[: evaluator.settings.population]
        return [individual_of(start, evaluator.genome) for start in starts]

    def _teacher(self) -> tuple[Judged | None, int]:
        starts = self._starts()
        scores = self._unbounded.evaluator.batch(starts)
        for individual, scored in zip(starts, scores, strict=True):
            individual.fitness.values = scored
        best = sorted((one for one in starts if not has_failed(one)), key=lambda one: one.fitness)
        teacher, finalists = self._unbounded.choose(self._unbounded.entrants(best[::-1]))
        steps = sum(scored.counts.get("training_steps", 0) for scored in scores)
        return teacher, steps + sum(assessment.steps for _, assessment in finalists)

    def _student(self, chosen: Judged) -> Network:
        """The blend's largest network, as wide as the bound allows, within the user's choices."""
        settings, shape = self.evaluator.settings, self.evaluator.data.shape
        own = max((one.network for one in chosen.blend), key=lambda one: one.parameters(*shape))
        wider = map(own.with_width, sorted(settings.widths))
        fitting = [one for one in wider if one.parameters(*shape) <= (settings.max_parameters or 0)]
        studying = {
            name: nearest(getattr(settings, f"{name}s"), v) for name, v in _STUDYING.items()
        }
        return replace([own, *fitting][-1], epochs=max(settings.epochs), **studying)

    def _trial(self, student: Network, teacher: Judged) -> tuple[float, int]:
        """The student's score, when on each fold its teacher has not seen the held-out rows."""
        judge, replicates = Blender(self.validation).judge, self.validation.replicates

        def on(fold: int) -> Trained:
            members = judge.members(teacher.blend, fold)
            return self._study(student, members, replicates[fold : fold + 1])

        trained = map_in_threads(on, range(len(self.validation.held)), self.evaluator.jobs)
        return judge.alone(student, trained), sum(int(own.steps[0]) for own in trained)

    def _taught(self, student: Network, teacher: Judged) -> tuple[Any, int]:
        """The student as a model, of a teacher that has trained on all rows."""
        data, (model, steps) = self.evaluator.data, self._unbounded.fit(teacher.blend)
        if not model:
            return None, steps
        seed = stream(self.evaluator.seed, "student").integers(2**63)
        trained = self._study(student, model.members, Replicates(seed, np.arange(len(data)), []))
        member = None if trained.failed[0] else trained.member(0)
        return member and data.model(member.network, [member]), steps + int(trained.steps[0])

    def _study(self, student: Network, teachers: Sequence[Member], one: Replicates) -> Trained:
        """Train on the teachers' answers for one replicate's rows, and for made-up ones."""
        evaluator, data = self.evaluator, cast(Dataset, self.evaluator.data)
        real, held, rng = one.train_rows[0], one.score_rows[0], np.random.default_rng(one.seeds)
        count = np.clip(_MADE_UP_FOR_EACH * len(real), _FEWEST_MADE_UP, _MOST_MADE_UP)
        rows, read = np.r_[real, np.resize(real, count), held], self._read
        cells, made_up = read[rows], slice(len(real), len(real) + count)
        for column in range(read.shape[1]):
            swapped = np.flatnonzero(rng.random(count) < _SWAPPED)
            cells[made_up][swapped, column] = read[rng.choice(real, len(swapped)), column]
        problem = data.answered(cells, teachers, data.problem.row_weights[rows])
        taught, scored = np.split(np.arange(len(rows)), [made_up.stop])
        work = evaluator.settings.max_work and _STUDENT_WORK * evaluator.settings.max_work
        student = student.within(work, data.shape, len(taught))
        return evaluator.trainer(student, problem, Replicates(one.seeds, taught, scored))

    @cached_property
    def _read(self) -> np.ndarray:
        data = cast(Dataset, self.evaluator.data)
        return data.preprocessor.read(data.X)
