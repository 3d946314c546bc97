"""Deadlines, from the times that a binding stores and the seconds that a policy gives."""

from datetime import UTC, datetime, timedelta

NEVER = datetime.max.replace(tzinfo=UTC)


def after(start: datetime, seconds: float) -> datetime:
    """Users write the seconds, so they may be negative or beyond any calendar."""
    try:
        return start + timedelta(seconds=max(seconds, 0))
    except OverflowError:
        return NEVER
