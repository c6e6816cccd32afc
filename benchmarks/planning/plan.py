"""From a suite and the options that override it, to a checked list of runs."""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import JsonValue, ValidationError

from benchmarks.planning.catalog import MethodFile, built_in_methods, find_method, load_method
from benchmarks.planning.job import Fault, Job, describe_run
from benchmarks.planning.settings import Assignment, build, defaults_of, entrant, settings_of, sweeps
from benchmarks.planning.suite import Group, find_suite, read_suite
from benchmarks.planning.tuned import tuned_settings
from references.cases import Case, load_case
from references.inputs import InputError, explain
from reports.store.merging import grouped
from reports.store.record import Budget, Hardware, Question, Settings

MAX_RUNS = 20_000
DEFAULTS = Group.model_validate({"cases": ["case1", "case2"], "seeds": 1, "seconds": 15})


@dataclass(frozen=True)
class Block:
    """A group with its names looked up."""

    methods: list[MethodFile]
    cases: list[Case]
    seeds: range
    budgets: list[Budget]
    assignments: list[Assignment]
    is_named: bool = False
    """Whether the options named the methods, so that one that cannot take a case is an error."""
    question: Question = "untuned"

    @property
    def size(self) -> int:
        variants = sum(math.prod(map(len, sweep.values())) for sweep in sweeps(self.methods, self.assignments))
        return variants * len(self.cases) * len(self.seeds) * len(self.budgets)

    def jobs(self, hardware: Hardware) -> Iterator[Job]:
        for file, sweep in zip(self.methods, sweeps(self.methods, self.assignments), strict=True):
            tuned, tuning = tuned_settings(file, hardware.kind) if self.question == "tuned" else ({}, None)
            values: tuple[JsonValue, ...]
            for values in itertools.product(*sweep.values()):
                assigned = tuned | dict(zip(sweep, values, strict=True))
                kept = tuning and tuning.model_copy(
                    update={"keys": [k for k in tuning.keys if assigned[k] == tuned[k]]}
                )
                method = entrant(file, assigned).model_copy(update={"question": self.question, "tuning": kept})
                faults = {case.name: self._skip(file, assigned, case) for case in self.cases}
                for case, seed, budget in itertools.product(self.cases, self.seeds, self.budgets):
                    run = describe_run(method, case, seed, budget, hardware)
                    yield Job(run=run, method_path=file.path, assigned=assigned, fault=faults[case.name])

    def _skip(self, file: MethodFile, assigned: Settings, case: Case) -> Fault | None:
        with file.imports:
            objection = build(file, defaults_of(file) | assigned).objection(case.definition.problem)
        if objection and self.is_named:
            raise InputError(f"{file.name} cannot take {case.name}: {objection}")
        return Fault(status="skipped", cause=objection, log=b"") if objection else None


class _Lookup:
    """Loads each method and case once, and refuses two of one name."""

    def __init__(self) -> None:
        self.files: dict[Path, MethodFile] = {}
        self.cases: dict[tuple[str, Path], Case] = {}
        self.names: dict[tuple[type, str], Any] = {}

    def method(self, name: str, folder: Path) -> MethodFile:
        path = find_method(name, folder)
        if path not in self.files:
            self.files[path] = load_method(path)
        return self.files[path]

    def case(self, name: str, folder: Path) -> Case:
        if (name, folder) not in self.cases:
            self.cases[name, folder] = load_case(name, folder)
        return self.cases[name, folder]

    def each[Named: (MethodFile, Case)](
        self, load: Callable[[str, Path], Named], names: Sequence[str], folder: Path
    ) -> list[Named]:
        found = list(dict.fromkeys(load(name, folder) for name in dict.fromkeys(names)))
        for item in found:
            if self.names.setdefault((type(item), item.name), item) != item:
                raise InputError(f"two different files are both called {item.name!r}: rename one")
        return found


def read_methods(names: Sequence[str]) -> list[MethodFile]:
    lookup = _Lookup()
    return lookup.each(lookup.method, names, Path())


def read_cases(names: Sequence[str]) -> list[Case]:
    lookup = _Lookup()
    return lookup.each(lookup.case, names, Path())


def read_options(**options: Any) -> Group:
    try:
        return Group.model_validate({key: value for key, value in options.items() if value not in (None, [], ())})
    except ValidationError as error:
        raise InputError(re.sub(r"^key '(\w+)[^']*'", r"--\1", explain(error))) from None


def read_blocks(suite: str | None, options: Group, assignments: Sequence[Assignment] = ()) -> list[Block]:
    path, lookup = find_suite(suite or ("first-look" if options.tuned else "quick")), _Lookup()
    whole = read_suite(path)
    methods = lookup.each(lookup.method, options.methods or [], Path())
    cases = lookup.each(lookup.case, options.cases or [], Path())
    blocks = []
    for group in whole.group or [Group()]:
        layers = (options, group, whole, DEFAULTS)
        first, last = next(layer.seeds for layer in layers if layer.seeds)
        written = whole.assignments(str(path)) + group.assignments(str(path))
        try:
            own_cases = lookup.each(lookup.case, group.cases or whole.cases or DEFAULTS.cases or [], path.parent)
            # A suite of all methods loads them only when they are wanted, so one broken file stops no other.
            names = group.methods or whole.methods or ([] if methods and not written else list(built_in_methods()))
            own_methods = lookup.each(lookup.method, names, path.parent) or methods
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        sweeps(own_methods, written)
        budgets = list(dict.fromkeys(next(layer.budgets for layer in layers if layer.budgets)))
        seeds = range(first, last + 1)
        blocks.append(Block(own_methods, own_cases, seeds, budgets, written, bool(methods), _question(layers, path)))
    blocks = _overridden(_overridden(blocks, "methods", methods), "cases", cases)
    sweeps(list(dict.fromkeys(file for block in blocks for file in block.methods)), assignments)
    blocks = [replace(block, assignments=_applicable(block, [*block.assignments, *assignments])) for block in blocks]
    if (size := sum(block.size for block in blocks)) > MAX_RUNS:
        raise InputError(f"{path}: that makes {size:.3g} runs, over the limit of {MAX_RUNS:,}")
    return blocks


def _question(layers: Sequence[Group], path: Path) -> Question:
    is_tuned, is_controlled = (
        next((value for layer in layers if (value := getattr(layer, key)) is not None), False)
        for key in ("tuned", "controlled")
    )
    if is_tuned and is_controlled:
        raise InputError(f"{path}: a controlled suite gives all methods the same settings, so it cannot be tuned")
    return "tuned" if is_tuned else "controlled" if is_controlled else "untuned"


def _overridden(blocks: list[Block], key: str, wanted: Sequence[Any]) -> list[Block]:
    """Each wanted method or case runs in the groups that have it, or else in the first."""
    if not wanted:
        return blocks
    strangers = [item for item in wanted if not any(item in getattr(block, key) for block in blocks)]
    kept: list[Any] = [[item for item in wanted if item in getattr(block, key)] for block in blocks]
    kept[0] += strangers
    return [replace(block, **{key: items}) for block, items in zip(blocks, kept, strict=True) if items]


def _applicable(block: Block, assignments: Sequence[Assignment]) -> list[Assignment]:
    return [
        assignment
        for assignment in assignments
        if any(assignment.is_for(file) and assignment.key in settings_of(file) for file in block.methods)
    ]


def list_jobs(blocks: Sequence[Block], hardware: Hardware) -> list[Job]:
    """In an order that depends on neither the request's order nor the hardware: short budgets, then seed by seed.

    On each case the methods take turns, and each seed starts with the next one, so a device's drift favours none.
    """
    jobs = {job.run.id: job for block in blocks for job in block.jobs(hardware)}.values()
    rounds = grouped(
        jobs, lambda job: (job.run.budget.seconds or 0, job.run.budget.steps or 0, job.run.seed, job.run.case_name)
    )
    ordered = []
    for (_, _, seed, _), alike in sorted(rounds.items()):
        alike.sort(key=lambda job: (job.run.method.name, job.run.method.question, json.dumps(job.run.method.changed)))
        ordered += alike[seed % len(alike) :] + alike[: seed % len(alike)]
    return ordered


def read_shard(typed: str) -> slice:
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", typed)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {typed!r:.40}: write I/N, where I is from 1 to N")
    return slice(int(found[1]) - 1, None, int(found[2]))
