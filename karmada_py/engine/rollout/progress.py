"""Moves the newest revision through its stages. All its state is in the status, so a restart changes nothing."""

from datetime import datetime, timedelta
from typing import NamedTuple

from karmada_py.api.rollout import ClusterProgress, Phase, RolloutSpec, RolloutStatus, StageProgress
from karmada_py.api.rollout_strategy import RolloutStrategy
from karmada_py.engine.rollout.history import completed, rolled_back, with_outcome
from karmada_py.engine.rollout.stages import Stage
from karmada_py.engine.rollout.survey import Survey

_CATCHING_UP = timedelta(seconds=30)
"""After a start, members may have recovered unseen, or not have been sent the revision yet."""


class Step(NamedTuple):
    """The status to store, and when time alone will change it."""

    status: RolloutStatus
    due: datetime | None


def advance(
    status: RolloutStatus,
    spec: RolloutSpec,
    strategy: RolloutStrategy,
    survey: Survey,
    *,
    now: datetime,
    watching_since: datetime,
) -> Step:
    """Starts one stage at most. `survey` is of the newest revision, and `watching_since` is the operator's start."""
    if status.is_at_rest:
        return Step(status, None)
    return _Stepper(status, spec, strategy, survey, now).step(watching_since)


class _Stepper:
    """Works out one `Step`. A stage runs until the next one starts, so it is watched while that waits for approval."""

    def __init__(
        self, status: RolloutStatus, spec: RolloutSpec, strategy: RolloutStrategy, survey: Survey, now: datetime
    ) -> None:
        self._status, self._spec, self._strategy, self._survey, self._now = status, spec, strategy, survey, now
        stored = {each.name: each for each in status.stages}
        self._stages = {each.name: stored.get(each.name) or StageProgress(name=each.name) for each in survey.stages}
        self._clocks = {cluster.name: cluster for stage in status.stages for cluster in stage.clusters}
        self._healthy_replicas = {name: each.healthy_replicas for name, each in self._clocks.items()}
        self._revisions = status.clusters | {
            cluster: revision
            for stage in survey.stages
            for cluster in stage.clusters
            if (revision := status.revision_on(cluster, stage.name)) > status.stable_revision
        }
        self._running = next((each for each in survey.stages if self._stages[each.name].state == "Running"), None)
        self._due: list[datetime] = []

    def step(self, watching_since: datetime) -> Step:
        if self._status.phase == "Failed":
            return Step(self._drawn(), None)
        self._time_trouble()
        if cause := self._overdue(watching_since) or self._emptied():
            return Step(self._failed(cause), None)
        status = (self._running and self._run(self._running)) or self._start_next()
        if not status.is_at_rest:
            self._overdue(watching_since)  # for the deadlines of the clusters that have just been admitted
        return Step(status, None if status.is_at_rest else min(self._due, default=None))

    def _run(self, stage: Stage) -> RolloutStatus | None:
        """None once the stage has baked."""
        self._admit(stage)
        progress = self._stages[stage.name]
        if not all(self._is_updated(name) and not self._problem(name) for name in stage.clusters):
            if progress.healthy_since and all(map(self._only_scales, stage.clusters)):
                gated = self._next() if self._status.phase == "AwaitingApproval" else None
                if gated and not self._is_approved(gated):
                    return self._awaits_approval(gated)  # or each step of an autoscaler would ask for it anew
                return self._says("Baking", stage, f"bakes in stage {stage.name}, which is scaling")
            self._update(stage, healthy_since=None)
            # No deadline ends such a wait, so the summary must not read as progress.
            if (ailing := self._ailing()) and self._survey.suspended.issuperset(ailing):
                return self._says("Progressing", stage, f"waits for {ailing[0]} ({self._problem(ailing[0])})")
            return self._says("Progressing", stage, f"is rolling out to stage {stage.name}")
        if not stage.clusters:
            return None
        if progress.healthy_since is None and self._survey.doubt:
            return self._says("Progressing", stage, f"waits for {self._survey.doubt}")
        self._update(stage, healthy_since=progress.healthy_since or _rounded_up(self._now))
        if (until := self._baked_at(stage)) and until > self._now:
            self._due.append(until)
            return self._says("Baking", stage, f"bakes in stage {stage.name} for {stage.spec.bake_seconds} s")
        self._clocks = {name: clock for name, clock in self._clocks.items() if self._problem(name)}
        return None

    def _start_next(self) -> RolloutStatus:
        pending, stage = self._pending(), self._next()
        if ailing := self._ailing():
            return self._says("Progressing", self._running, f"waits for {ailing[0]} to be healthy again")
        if self._revisions and not any(each.clusters for each in self._survey.stages):
            # Scaling a broken workload to zero must not make its revision the one that every cluster gets next.
            return self._says("Progressing", self._running, "waits for the workload to run on some cluster again")
        if stage and not self._is_approved(stage):
            return self._awaits_approval(stage)
        if self._survey.doubt or (stage and self._spec.paused):
            return self._says("Progressing", stage or self._running, f"waits for {self._survey.doubt}")
        # An empty stage is skipped. If it lacks its approval, a cluster that joins it still has to wait for that.
        skipped = filter(self._is_approved, pending[: pending.index(stage)] if stage else pending)
        for each in filter(None, (self._running, *skipped)):
            self._update(each, state="Passed", revision=self._status.revision)
        if stage is None:
            return completed(self._drawn(), self._now)
        self._running = stage
        self._update(stage, state="Running")
        self._admit(stage)
        return self._says("Progressing", stage, f"is rolling out to stage {stage.name}")

    def _pending(self) -> list[Stage]:
        return [each for each in self._survey.stages if self._stages[each.name].state == "Pending"]

    def _next(self) -> Stage | None:
        return next((each for each in self._pending() if each.clusters), None)

    def _awaits_approval(self, stage: Stage) -> RolloutStatus:
        return self._says("AwaitingApproval", stage, f"waits for approval to start stage {stage.name}")

    def _admit(self, stage: Stage) -> None:
        """Only updated clusters use up `maxConcurrency`, so those that an earlier revision broke cannot block a fix."""
        ailing, survey = self._ailing(), self._survey
        if self._spec.paused or survey.doubt or not set(ailing) <= set(stage.clusters):
            return
        waiting = [name for name in stage.clusters if not self._is_updated(name)]
        waiting.sort(key=lambda name: (name in survey.down, -self._revisions.get(name, 0)))
        room = max(stage.at_once - len(ailing), 0)
        self._revisions |= dict.fromkeys(waiting[:room], self._status.revision)
        if len(waiting) <= room:
            self._update(stage, revision=self._status.revision)
        self._time_trouble()

    def _time_trouble(self) -> None:
        """A cluster's spells of trouble add up, or one that keeps crashing would neither bake nor fail."""
        timed = set() if self._spec.paused else set(self._ailing()) - self._survey.suspended
        for name in {*timed, *self._clocks}:
            clock = self._clocks.get(name) or ClusterProgress(name=name)
            if name in timed:
                clock = clock.replace(unhealthy_since=clock.unhealthy_since or _rounded_up(self._now))
            elif clock.unhealthy_since:
                spell = max(int((self._now - clock.unhealthy_since).total_seconds()), 0)
                clock = clock.replace(unhealthy_since=None, unhealthy_seconds=clock.unhealthy_seconds + spell)
            self._clocks[name] = clock

    def _overdue(self, watching_since: datetime) -> str:
        seconds = self._strategy.progress_deadline_seconds
        earliest = watching_since + min(_CATCHING_UP, timedelta(seconds=seconds))
        for name, clock in sorted(self._clocks.items()):
            if clock.unhealthy_since:
                due = max(clock.unhealthy_since + timedelta(seconds=seconds - clock.unhealthy_seconds), earliest)
                if due <= self._now:
                    return f"{name} was not healthy within {seconds} s ({self._problem(name)})"
                self._due.append(due)
        return ""

    def _emptied(self) -> str:
        """A revision that drives its workload off the canary must not find the canary's stage empty, and pass."""
        if (stage := self._running) is None:
            return ""
        progress = self._stages[stage.name]
        was_evicted = progress.evicted or any(each.name in self._survey.evicted for each in progress.clusters)
        self._update(stage, evicted=was_evicted)
        has_baked = (until := self._baked_at(stage)) is not None and until <= self._now
        is_lost = was_evicted and not (stage.clusters or has_baked or self._survey.doubt)
        return "the workload was evicted from its clusters before it had baked" if is_lost else ""

    def _failed(self, cause: str) -> RolloutStatus:
        stage = self._running.name if self._running else ""
        cause = f"Revision {self._status.revision} failed{f' in stage {stage}' if stage else ''}: {cause}"
        status = self._drawn().replace(stage=stage)
        if self._strategy.on_failure == "Rollback":
            return rolled_back(status, status.stable_revision, cause)
        return with_outcome(status, "Failed").replace(phase="Failed", message=cause)

    def _says(self, phase: Phase, stage: Stage | None, what: str) -> RolloutStatus:
        if self._spec.paused:
            phase, what = "Paused", f"is paused{f' at stage {stage.name}' if stage else ''}"
        message = f"Revision {self._status.revision} {what}"
        return self._drawn().replace(phase=phase, stage=stage.name if stage else "", message=message)

    def _drawn(self) -> RolloutStatus:
        def cluster(name: str) -> ClusterProgress:
            clock = self._clocks.get(name) or ClusterProgress(name=name)
            is_healthy = self._is_updated(name) and not self._problem(name)
            replicas = self._survey.replicas[name] if is_healthy else self._healthy_replicas.get(name)
            return clock.replace(problem=self._problem(name), healthy_replicas=replicas)

        stages = tuple(
            self._stages[stage.name].replace(
                clusters=tuple(map(cluster, stage.clusters)),
                lacks_approval=not self._is_approved(stage),
                bake_seconds=stage.spec.bake_seconds,
            )
            for stage in self._survey.stages
        )
        return self._status.replace(stages=stages, clusters=self._revisions)

    def _ailing(self) -> list[str]:
        """The updated clusters that are not healthy. An outage in a stage that has passed is not the revision's."""
        return [
            name
            for stage in self._survey.stages
            for name in stage.clusters
            if self._problem(name) and (stage is self._running or name not in self._survey.down)
        ]

    def _only_scales(self, cluster: str) -> bool:
        """A bake goes on meanwhile, or an autoscaler would keep it from ever ending. It ends only in full health."""
        survey = self._survey
        if not self._is_updated(cluster) or cluster in survey.faulty | survey.suspended:
            return False
        before = self._healthy_replicas.get(cluster)
        return cluster not in survey.unready or before not in (None, survey.replicas[cluster])

    def _problem(self, cluster: str) -> str:
        return self._survey.problems.get(cluster, "") if self._is_updated(cluster) else ""

    def _is_updated(self, cluster: str) -> bool:
        return self._revisions.get(cluster) == self._status.revision

    def _is_approved(self, stage: Stage) -> bool:
        approved = {each.stage for each in self._spec.approvals if each.revision == self._status.revision}
        return stage.spec.approval != "Manual" or stage.name in approved

    def _baked_at(self, stage: Stage) -> datetime | None:
        since, seconds = self._stages[stage.name].healthy_since, stage.spec.bake_seconds
        return since and (since + timedelta(seconds=seconds) if seconds else min(since, self._now))

    def _update(self, stage: Stage, **changes: object) -> None:
        self._stages[stage.name] = self._stages[stage.name].replace(**changes)


def _rounded_up(moment: datetime) -> datetime:
    """Stored times are whole seconds, and rounding down would cut a bake short."""
    return moment.replace(microsecond=0) + timedelta(seconds=1 if moment.microsecond else 0)
