"""`spinodal tune` from end to end: all the methods' searches advance together, through one result folder."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.campaign import open_venue
from benchmarks.execution.devices import DeviceKind
from benchmarks.execution.folder import run_folder, set_aside_damaged, stored_record
from benchmarks.execution.identity import identify
from benchmarks.execution.progress import duration
from benchmarks.execution.runner import Venue, fill
from benchmarks.planning.catalog import MethodFile
from benchmarks.planning.job import Job, describe_run
from benchmarks.planning.settings import build, entrant
from benchmarks.planning.tracebacks import logged_traceback, refusal
from benchmarks.tuning.outcome import refuse_unwritable, write_settings, write_trials
from benchmarks.tuning.search import Trial, search
from benchmarks.tuning.space import Space
from references.cases import Case
from references.inputs import InputError
from reports.store.record import LOG, Budget, Effort, Hardware

ATTEMPTS = 3
"""At a round, whose disturbed runs are made again."""

Round = list[tuple[MethodFile, Trial]]


@dataclass(frozen=True)
class Session:
    methods: list[MethodFile]
    cases: list[Case]
    effort: Effort
    out: Path
    console: Console
    device: DeviceKind = "auto"
    jobs: int | None = None
    scheduler: str | None = None
    stop_after: float | None = None

    def run(self) -> bool:
        """Whether every method now has its settings."""
        until = time.monotonic() + (self.stop_after or math.inf)
        for file in self.methods:
            self._refuse_misfit(file)
        with open_venue(self.out, self.device, self.scheduler) as venue:
            hardware = venue.hardware
            searches = {file: search(Space(file, hardware.kind), self.effort) for file in self.methods}
            tried: dict[MethodFile, list[Trial]] = {file: [] for file in self.methods}
            each = duration(self.effort.device_seconds)
            say(self.console, f"{self.effort.trials} trials and {each} of device time for each method.")
            while asked := [(file, trial) for file in self.methods for trial in next(searches[file], [])]:
                try:
                    is_played = any(
                        self._play(asked, venue, until) for _ in range(ATTEMPTS) if time.monotonic() < until
                    )
                except (KeyboardInterrupt, SystemExit):
                    say(self.console, "Stopped. The same command carries on from here.")
                    raise
                if not is_played:
                    say(self.console, "Some trials are unfinished or were disturbed. The same command carries on.")
                    return False
                for file, trial in asked:
                    tried[file].append(trial)
                self._refuse_hopeless(tried)
        unsettled = [file for file, trials in tried.items() if not self._conclude(file, trials, hardware)]
        return not unsettled

    def _refuse_misfit(self, file: MethodFile) -> None:
        refuse_unwritable(file)
        for case in self.cases:
            with file.imports:
                objection = build(file, {}).objection(case.definition.problem)
            if objection:
                raise InputError(f"{file.name} cannot take {case.name}: {objection}")

    def _refuse_hopeless(self, tried: dict[MethodFile, list[Trial]]) -> None:
        """A lone method that cannot run at all would otherwise fail through its whole search."""
        trials = [trial for own in tried.values() for trial in own]
        if all(trial.failure.startswith("crashed") for trial in trials):
            raise refusal(f"every trial has failed. The first {trials[0].failure}", trials[0].traceback)

    def _play(self, asked: Round, venue: Venue, until: float) -> bool:
        """Fills in the trials' errors, and says whether all are known."""
        planned = []
        for file, trial in asked:
            trial.errors = dict.fromkeys((case.name for case in self.cases), math.inf)
            trial.failure = ""
            try:
                planned += [(trial, job) for job in self._jobs(file, trial, venue.hardware)]
            except InputError as error:
                trial.failure = f"refused: {error}"
        set_aside_damaged(self.out, [job for _, job in planned])
        jobs = _identified([job for _, job in planned])
        if jobs:
            fill(self.out, list({job.run.id: job for job in jobs}.values()), venue, self.console, self.jobs, until)
        for (trial, _), job in zip(planned, jobs, strict=True):
            record = stored_record(run_folder(self.out, job.run))
            if record is None or not record.is_ranked:
                return False
            if record.scores:
                trial.errors[record.case_name] = max(record.scores.rel_l2, record.yardsticks.solver_error)
            else:
                trial.failure = f"{record.status}: {record.stop_reason}"
                trial.traceback = logged_traceback(run_folder(self.out, job.run) / LOG)
        return True

    def _jobs(self, file: MethodFile, trial: Trial, hardware: Hardware) -> list[Job]:
        method, budget = entrant(file, trial.settings), Budget(seconds=trial.seconds)
        runs = (describe_run(method, case, trial.seed(n), budget, hardware) for n, case in enumerate(self.cases))
        return [Job(run=run, method_path=file.path, assigned=trial.settings) for run in runs]

    def _conclude(self, file: MethodFile, trials: list[Trial], hardware: Hardware) -> bool:
        table = write_trials(self.out, file, trials, hardware)
        confirmed = [trial for trial in trials if trial.stage == "confirmation" and not trial.failure]
        if not confirmed:
            say(
                self.console, f"{file.name}: its best trials all failed, so no settings are written. See {table}", "red"
            )
            return False
        winner = min(confirmed, key=lambda trial: trial.score)
        path = write_settings(self.out, file, winner, self.effort, hardware)
        gain = 10 ** (trials[0].score - trials[winner.number].score)
        verdict = f"trial {winner.number} wins" if winner.settings else "the defaults win"
        better = f" At {self.effort.seconds:g} s it gained {gain:.3g}-fold on the defaults." * bool(winner.settings)
        say(self.console, f"{file.name}: {verdict}, with error {10**winner.score:.1e} at {winner.seconds:g} s.{better}")
        say(self.console, f"  Wrote {path} and {table}")
        return True


def _identified(jobs: Sequence[Job]) -> list[Job]:
    """Released code reads no files, so its source and settings name a trial, and spare tracing it twice."""
    traced = iter(identify([job for job in jobs if not job.run.method.version], may_refuse=True))
    return [job if job.run.method.version else next(traced) for job in jobs]
