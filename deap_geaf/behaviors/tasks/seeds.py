"""The seeds of episodes, in ranges that never meet, and far from those that people test with."""

from deap_geaf.seeding import generator

_ROOM = 2**20

#: The first seeds of the episodes that set the scales, that choose the champion, that give the
#: reported return, and that evolution learns from.
PROBE, VALIDATION, UNSEEN, TRAINING = range(2**29, 2**29 + 4 * _ROOM, _ROOM)


def training_seed(generation: int) -> int:
    """The first seed of a generation's episodes, which the run's seed decides."""
    return TRAINING + (generator().getrandbits(30) if generation else 0)
