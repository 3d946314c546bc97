"""Pods and Events, as a member reports them."""

CREATED = "2026-01-01T00:00:00Z"


def pod(*statuses, name="web-1", phase="Running", meta=None, **status):
    return {
        "metadata": {"name": name, "creationTimestamp": CREATED, **(meta or {})},
        "spec": {"containers": [{"name": "app"}]},
        "status": {"phase": phase, "containerStatuses": list(statuses), **status},
    }


def waiting(reason, message="", **more):
    return {"name": "app", "state": {"waiting": {"reason": reason, "message": message}}, **more}


def ended(code, reason="", **more):
    return {"name": "app", "state": {"terminated": {"exitCode": code, "reason": reason}}, **more}


def running(since=CREATED, **more):
    return {"name": "app", "state": {"running": {"startedAt": since}}, **more}


def unschedulable(message):
    said = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    return pod(phase="Pending", conditions=[said])


def event(reason, message="", second=0):
    return {"metadata": {}, "reason": reason, "message": message, "lastTimestamp": f"2026-01-01T00:00:{second:02}Z"}
