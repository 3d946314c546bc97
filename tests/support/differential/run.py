"""Draws operations, does each on the host and on a control cluster, and compares a member with the control."""

import json
import random
from collections import Counter

from karmada_py.sandbox.errors import ApiError, SandboxError
from tests.support.differential import objects
from tests.support.differential.kinds import KINDS
from tests.support.harness import eventually

OBJECTS_PER_KIND = 2
OPERATIONS = {"edit": 6, "drop": 4, "replace": 3, "delete": 1}
"""For an object that exists, with their weights. One that does not is created, or taken over."""


class DifferentialRun:
    """Member a gets its objects through the host. Member b is the control: no policy names it."""

    def __init__(self, stage, seed, folder):
        self.stage, self.host, self.member, self.control = stage, stage.host, stage.a, stage.b
        self.random, self.file = random.Random(seed), folder / "object.json"
        self.slots = [(kind, f"{kind.lower()}-{number}") for kind in KINDS for number in range(OBJECTS_PER_KIND)]
        self.documents = {}
        """What the user last asked for, by slot."""
        self.done, self.history = Counter(), {slot: [] for slot in self.slots}

    def play(self, operations):
        """In rounds, through a quarter of which the operator is dead."""
        while self.done.total() < operations:
            slots = self.random.sample(self.slots, 12)
            is_killed = self.random.random() < 0.25 or (len(self.documents) > 12 and not self.done["kill"])
            before = {slot: self.member.find(self._reference(slot)) for slot in slots}
            if is_killed:
                self.done["kill"] += 1
                self.stage.operator.kill()
            done = {
                slot: [self._operate(slot, is_first=turn == 0) for turn in range(self.random.choice((1, 1, 2)))]
                for slot in slots
            }
            if is_killed:
                self.stage.operator.start(wait=False)
            for slot in slots:
                self._compare(slot, done[slot], before[slot])
        for slot in self.slots:
            self._compare(slot, [], None)

    def _operate(self, slot, is_first):
        if slot in self.documents:
            [name] = self.random.choices(list(OPERATIONS), list(OPERATIONS.values()))
            # The operator may not have taken the object yet, and then rightly leaves it on the member.
            if name == "delete" and not is_first and self.history[slot][-1][0] == "take over":
                name = "edit"
        else:
            name = "take over" if is_first and self.random.random() < 0.5 else "create"
        is_accepted = getattr(self, f"_{name.replace(' ', '_')}")(slot)
        name = name if is_accepted else "refused"
        self.done[name] += is_accepted
        self.history[slot].append((name, self.documents.get(slot)))
        return name

    def _create(self, slot):
        document = self._draw(slot)
        self._on_both(self.random.choice((self._by_api, self._by_kubectl)), document)
        self.documents[slot] = document
        return True

    def _edit(self, slot, drops=False):
        choices = [
            (path, value)
            for path, values in objects.variations(slot[0]).items()
            for value in values
            if (value is None) == drops and objects.changed(self.documents[slot], path, value) != self.documents[slot]
        ]
        if not choices:
            return False
        path, value = self.random.choice(choices)
        document, by_kubectl = objects.changed(self.documents[slot], path, value), self.random.random() < 0.25

        def edit(plane, document):
            if by_kubectl:
                return self._by_kubectl(plane, document)
            edited = objects.changed(plane.get(document), path, value)
            del edited["metadata"]["resourceVersion"]
            return self._put(plane, edited)

        if is_accepted := self._on_both(edit, document):
            self.documents[slot] = document
        return is_accepted

    def _drop(self, slot):
        return self._edit(slot, drops=True)

    def _delete(self, slot):
        document = self.documents.pop(slot)
        for plane in (self.host, self.control):
            self._remove(plane, document)
        return True

    def _replace(self, slot):
        return self._delete(slot) and self._create(slot)

    def _take_over(self, slot):
        """The control gets the template alone, since after a takeover the template decides."""
        theirs, how = self._draw(slot), self.random.choice((self._by_api, self._by_kubectl, self._by_flux))
        try:
            how(self.member, theirs)
        except ApiError:  # server-side apply refuses repeated keys
            self._by_api(self.member, theirs)
        self.history[slot].append((f"found, made {how.__name__}", theirs))
        return self._create(slot)

    def _compare(self, slot, done, before):
        reference = self._reference(slot)
        may_refuse = "take over" in done or (slot[0] == "PersistentVolumeClaim" and {"replace", "create"} & {*done})
        must_be_new = slot[0] in ("Job", "Pod") and before and {"replace", "create"} & {*done}

        def difference():
            ours, theirs = (plane.find(reference) for plane in (self.member, self.control))
            if may_refuse and ours and self._is_reported_as_immutable(reference):
                self.done["takeover or claim reported as immutable"] += 1
                self._remove(self.member, reference)
                return "being made again"
            if must_be_new and ours and ours["metadata"]["uid"] == before["metadata"]["uid"]:
                return "it has not run again"
            ours, theirs = objects.comparable(ours), objects.comparable(theirs)
            if ours != theirs:
                return {"member": ours, "control": theirs, "work": self._applied(reference)}
            return None if self._is_settled(reference) else "the host does not say so"

        try:
            eventually(difference, None, seconds=60)
        except AssertionError as error:
            raise AssertionError(f"{slot}: {error}\nafter {json.dumps(self.history[slot][-4:])}") from None

    def _is_settled(self, reference):
        if (template := self.host.find(reference)) is None:
            return self.stage.works(reference) == []
        delivered = self.member.get(reference)["metadata"].get("annotations", {})
        is_of_it = delivered.get("resourcetemplate.karmada.io/uid") == template["metadata"]["uid"]
        return is_of_it and self.stage.says(reference, "FullyApplied")["status"] == "True"

    def _applied(self, reference):
        return self.stage.applied(reference, self.member)

    def _is_reported_as_immutable(self, reference):
        return "delete it there" in self._applied(reference).get("message", "")

    def _on_both(self, operation, document):
        """Whether it was accepted. The host and the control must agree on that."""
        answers = []
        for plane in (self.host, self.control):
            try:
                operation(plane, document)
                answers.append(None)
            except (ApiError, SandboxError) as error:
                answers.append(error)
        assert (answers[0] is None) == (answers[1] is None), (answers, document)
        return answers[0] is None

    def _draw(self, slot):
        while True:
            document = objects.draw(self.random, *slot, self.stage.namespace)
            spec = document.get("spec", {})
            if spec.get("clusterIP") != "None" or "type" not in spec:
                return document

    def _reference(self, slot):
        metadata = {"name": slot[1], "namespace": self.stage.namespace}
        return {"apiVersion": KINDS[slot[0]].api_version, "kind": slot[0], "metadata": metadata}

    def _by_api(self, plane, document):
        plane.create(document)

    def _by_flux(self, plane, document):
        path = f"{plane.path(document)}?fieldManager=kustomize-controller"
        plane.call(
            "PATCH", path, objects.changed(document, "metadata.annotations", None), "application/apply-patch+yaml"
        )

    def _by_kubectl(self, plane, document):
        self.file.write_text(json.dumps(document))
        plane.kubectl("apply", "--validate=false", "-f", str(self.file))

    def _put(self, plane, edited):
        """A custom kind takes no update without a version, and a controller may change that at any moment."""
        while True:
            edited["metadata"]["resourceVersion"] = plane.get(edited)["metadata"]["resourceVersion"]
            try:
                return plane.call("PUT", plane.path(edited), edited)
            except ApiError as error:
                if error.status != 409:
                    raise

    def _remove(self, plane, document):
        if found := plane.find(document):
            plane.delete(document, force=True)
            eventually(lambda: (plane.find(document) or {}).get("metadata", {}).get("uid") != found["metadata"]["uid"])
