"""`nox -s versions`: after an edit, find out whose numbers have changed, and write `methods/versions.json`."""

import contextlib
import json
from importlib import metadata
from typing import Annotated

import typer

from benchmarks.execution.devices import any_cpu
from benchmarks.execution.identity import identify
from benchmarks.planning.catalog import MethodFile, built_in_methods, load_method
from benchmarks.planning.job import Job, describe_run
from benchmarks.planning.releases import FILE, Release, Revision, read_releases, releases_text
from benchmarks.planning.settings import adjustable, build, defaults_of, entrant, settings_of
from references.cases import Case, Definition, load_case
from references.files import write_text
from references.inputs import InputError
from reports.store.record import Budget, Hardware, Settings

# No two of its numbers are alike and none is 1, so an edit that confuses or drops one changes the programs.
AWKWARD_KEYS = {"equation": "cahn-hilliard", "alpha": 0.03, "kappa": 0.07, "domain": (-0.5, 2.5), "end_time": 0.6}
AWKWARD = Case("awkward", Definition.model_validate(AWKWARD_KEYS | {"initial": "0.1 + 0.4*cos(2*pi*x/3)"}))
# One of each other kind of problem.
OTHER_KEYS: dict[str, dict] = {
    "plane": {"domain": ((0, 3), (1, 2.5)), "boundary": "no-flux", "initial": "0.4*cos(x)*y"},
    "typed": {"equation": "u_t = alpha*u_xx - kappa*u*u_x", "boundary": "dirichlet", "initial": "sin(x)"},
}
OTHER_KINDS = [Case(name, Definition.model_validate(AWKWARD_KEYS | keys)) for name, keys in OTHER_KEYS.items()]
GPU = Hardware(kind="gpu", model="any", slice="1 GPU")
MINIATURE_SPANS = [(1, 0.0, 0.04), (4, 0.04, 0.5), (4, 0.5, 1.0)]
MINIATURE_TOLERANCE = 1e-6


def branches(file: MethodFile) -> list[Settings]:
    """Each one change of the defaults that may lead into other code: another word, a switch, or a 0, 1 or 2."""
    found: list[Settings] = []
    for key, default in adjustable(file).items():
        setting = settings_of(file)[key]
        special = {"windows": (1, 2), "modes": (0, 1), "redraw_every": (0, 1, 2)}.get(key, ())
        values = setting.choices or ((False, True) if isinstance(default, bool) else special)
        found += [{key: value} for value in values if value != default]
    return found


def programs(file: MethodFile) -> dict[str, str]:
    """Fingerprints, by the changed settings and the place: empty if the method reads files, which no version covers."""
    cpu = any_cpu().hardware
    trials: list[tuple[Settings, Case, Hardware]] = [
        *(({}, load_case(name), hardware) for name in ("case1", "case2") for hardware in (cpu, GPU)),
        *(({}, case, cpu) for case in OTHER_KINDS if not build(file, {}).objection(case.definition.problem)),
        *((changes, AWKWARD, cpu) for changes in [{}, *branches(file)]),
    ]
    # Some optimizers refuse a network of the default size.
    jobs, narrow = {}, {key: 6 for key in adjustable(file) if key == "width"}
    for changes, case, hardware in trials:
        with contextlib.suppress(InputError):  # The method refuses these settings.
            assigned = changes | narrow if case is AWKWARD else changes
            method = entrant(file, assigned).model_copy(update={"version": None})
            run = describe_run(method, case, 0, Budget(steps=1), hardware)
            jobs[f"{json.dumps(changes)} {case.name} {hardware.kind}"] = Job(
                run=run, method_path=file.path, assigned=assigned
            )
    traced = dict(zip(jobs, identify(list(jobs.values())), strict=True))
    if any(len(job.checksums) > 1 for job in traced.values()):
        return {}
    return {key: job.run.fingerprint for key, job in traced.items() if job.run.fingerprint}


def miniature(file: MethodFile) -> list[float]:
    """u after a few steps in float64, which any machine and any JAX give alike."""
    import jax
    import numpy as np

    from benchmarks.refereeing.compiled import Compiled, Traced
    from benchmarks.refereeing.spans import Stretch

    problem = AWKWARD.definition.problem
    with jax.enable_x64(True):
        method = Compiled(Traced(build(file, defaults_of(file) | {"precision": "float64"}), problem, 2))
        leaves = method.init(0)
        for span in MINIATURE_SPANS:
            leaves, _ = method.advance(leaves, Stretch(*span))
        u = method.predict(leaves, np.array([0.01, problem.end_time]), np.array([0.1, 1.3]))
    return [float(f"{value:.10g}") for value in u.ravel()]


def is_alike(first: list[float], second: list[float]) -> bool:
    return all(abs(a - b) <= MINIATURE_TOLERANCE * (1 + abs(a)) for a, b in zip(first, second, strict=True))


def revised(old: Release, new: Release, refactor: bool) -> list[Revision]:
    """The old revisions, and any that the edit calls for."""
    version = max(revision.version for revision in old.revisions) + 1
    kept_defaults = all(old.defaults.get(key, value) == value for key, value in new.defaults.items())
    kept_numbers = kept_defaults and is_alike(old.miniature, new.miniature)
    if refactor and not kept_numbers:
        raise InputError("its defaults or its numbers have changed, so this is no refactor")
    if not kept_numbers:
        return [*old.revisions, Revision(version=version, when={})]
    if refactor or old.source_hash == new.source_hash:
        return old.revisions
    differing = {key.rsplit(" ", 2)[0] for key, value in new.programs.items() if old.programs.get(key, value) != value}
    changes = ["{}"] if "{}" in differing else sorted(differing)
    return [*old.revisions, *(Revision(version=version, when=json.loads(change)) for change in changes)]


def main(
    names: Annotated[list[str] | None, typer.Argument(help="By default, every built-in method.")] = None,
    refactor: Annotated[bool, typer.Option(help="The programs differ, but not their mathematics.")] = False,
) -> None:
    jax = metadata.version("jax")
    releases = {name: release for name, release in read_releases().items() if name in built_in_methods()}
    for name, path in built_in_methods().items():
        file, old = load_method(path), releases.get(name)
        if (names and name not in names) or (old and file.is_released and old.jax == jax):
            continue
        if not (fingerprints := programs(file)):
            print(f"{name}: it reads files of its own or cannot be traced, so it has no version")
            releases.pop(name, None)
            continue
        new = Release(
            revisions=[Revision(version=1, when={})],
            source_hash=file.source_hash,
            defaults=defaults_of(file),
            miniature=miniature(file),
            jax=jax,
            programs=fingerprints,
        )
        try:
            releases[name] = new.model_copy(update={"revisions": revised(old, new, refactor)}) if old else new
        except InputError as error:
            raise typer.BadParameter(f"{name}: {error}") from None
        added = releases[name].revisions[len(old.revisions) if old else 0 :]
        news = ", ".join(f"version {each.version}" + (f" with {each.when}" if each.when else "") for each in added)
        print(f"{name}: {news or 'the same numbers'}", flush=True)
        write_text(FILE, releases_text(releases))
    write_text(FILE, releases_text(releases))


if __name__ == "__main__":
    typer.run(main)
