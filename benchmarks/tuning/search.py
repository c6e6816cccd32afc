"""One method's search: its defaults, the shared starts, then Optuna's proposals, and last the confirmations.

Each proposal depends only on the errors so far, so a search that is started again asks for the runs that it has.
"""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import optuna
from optuna.trial import create_trial

from benchmarks.tuning.space import Place, Space
from reports.store.record import Effort, Settings

FIRST_SEED = 100
"""Leaderboards use the seeds below."""
AT_ONCE = 2
"""Proposals made together. It is the same on every machine, so that a cluster's search is a laptop's."""
WORST_ERROR = 10.0
"""What a failed run counts as."""


@dataclass
class Trial:
    stage: Literal["defaults", "start", "proposal", "confirmation"]
    number: int
    settings: Settings
    seconds: float
    errors: dict[str, float] = field(default_factory=dict)
    """By case, and no less than the reference's own."""
    failure: str = ""
    traceback: list[str] = field(default_factory=list)

    def seed(self, case_number: int) -> int:
        return FIRST_SEED + (1 + case_number if self.stage == "confirmation" else 0)

    @property
    def score(self) -> float:
        """The mean log error."""
        return statistics.fmean(math.log10(min(error, WORST_ERROR)) for error in self.errors.values())


def search(space: Space, effort: Effort) -> Iterator[list[Trial]]:
    """Yields trials, whose `errors` the caller fills in before it asks for more."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=1, multivariate=True, seed=FIRST_SEED)
    study, trials = optuna.create_study(sampler=sampler), list[Trial]()

    def new(stage: Literal["defaults", "start", "proposal"], settings: Settings) -> Trial:
        trials.append(Trial(stage, len(trials), settings, effort.seconds))
        return trials[-1]

    first: list[tuple[Place | None, Trial]] = [(space.place_of_defaults(), new("defaults", {}))]
    starts = [place for place in space.starts() if space.settings(place)][: effort.trials - 1]
    first += [(place, new("start", space.settings(place))) for place in starts]
    yield [trial for _, trial in first]
    for place, trial in first:
        if place:
            study.add_trial(create_trial(params=place, distributions=space.distributions, value=trial.score))

    while count := min(AT_ONCE, effort.trials - len(trials)):
        asked = [study.ask(space.distributions) for _ in range(count)]
        yield (proposals := [new("proposal", space.settings(each.params)) for each in asked])
        for each, trial in zip(asked, proposals, strict=True):
            study.tell(each, trial.score)

    distinct = {repr(trial.settings): trial for trial in reversed(trials)}.values()
    best = sorted(distinct, key=lambda trial: (trial.score, trial.number))[: effort.confirmed]
    yield [Trial("confirmation", trial.number, trial.settings, effort.confirming_seconds) for trial in best]
