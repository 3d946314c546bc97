"""The config file, with the flags that override parts of it."""

from pathlib import Path

from karmada_py.api.config import OperatorConfig, ProfileSettings
from karmada_py.cli.errors import BadInput
from karmada_py.cli.inputs import read_model
from karmada_py.engine.detector import Exclusions
from karmada_py.engine.plugins.registry import build_profiles, with_plugins_flag


def load_config(
    path: str | Path | None,
    *,
    scheduler_name: str | None = None,
    plugins: str | None = None,
    skipped_namespaces: str | None = None,
    skipped_apis: str | None = None,
    empty_workload_propagation: bool | None = None,
) -> OperatorConfig:
    """None stands for a flag that was not given. What this returns is known to work."""
    config = OperatorConfig() if path is None else read_model(path, OperatorConfig)
    profiles, detector = config.profiles, config.detector
    if scheduler_name:
        profiles = _named(profiles, scheduler_name)
    if empty_workload_propagation is not None:
        profiles = tuple(each.replace(empty_workload_propagation=empty_workload_propagation) for each in profiles)
    if skipped_namespaces is not None:
        detector = detector.replace(skipped_namespaces=tuple(filter(None, skipped_namespaces.split(","))))
    if skipped_apis is not None:
        detector = detector.replace(skipped_apis=skipped_apis)
    try:
        Exclusions(detector)
        build_profiles(config.replace(profiles=profiles))
    except ValueError as error:
        raise BadInput(str(error)) from None
    if plugins is not None:
        try:
            profiles = tuple(with_plugins_flag(profile, plugins) for profile in profiles)
            build_profiles(config.replace(profiles=profiles))
        except ValueError as error:
            raise BadInput(f"--plugins: {error}") from None
    return config.replace(profiles=profiles, detector=detector)


def _named(profiles: tuple[ProfileSettings, ...], name: str) -> tuple[ProfileSettings, ...]:
    names = [profile.scheduler_name for profile in profiles]
    if name in names and "" in names:
        raise BadInput(f"--scheduler-name: {name} is for the profile without a schedulerName, but another one has it")
    if name not in names and "" not in names:
        raise BadInput(f"--scheduler-name: no profile is called {name}; the config has {', '.join(names)}")
    return tuple(profile.replace(scheduler_name=profile.scheduler_name or name) for profile in profiles)
