"""Log lines, as text or JSON, that carry the id of the trace they were written in."""

import json
import logging
import math
from datetime import UTC, datetime

from opentelemetry import trace

_EXPORT_COMPLAINT_SECONDS = 300


def configure_logging(level: int, *, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    handler.setLevel(level)
    handler.addFilter(_RareExportComplaints())
    # Libraries stay at warnings even when we debug: theirs would print whole objects.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("karmada_py").setLevel(min(level, logging.WARNING))  # warnings are counted even if not shown
    # What goes wrong in kopf's watches we report in one line; kopf would add a traceback for each retry.
    logging.getLogger("kopf").setLevel(logging.INFO if level <= logging.DEBUG else logging.CRITICAL)
    logging.captureWarnings(True)


class TextFormatter(logging.Formatter):
    """One line a record. Names and members' messages end up in it, so what a terminal would obey is spelled out."""

    def format(self, record: logging.LogRecord) -> str:
        ids = "".join(f" {name}={value}" for name, value in _trace_ids().items())
        source = record.name.removeprefix("karmada_py.")
        lines = [f"{_time_of(record)} {record.levelname:<7} {source}: {record.getMessage()}{ids}"]
        traceback = self.formatException(record.exc_info) if record.exc_info else ""
        # An exception's text may hold newlines too. Indented, none of its lines can pass for a record.
        for detail in filter(None, (traceback, record.stack_info)):
            lines += (f"    {line}" for line in detail.split("\n"))
        return "\n".join(map(_spelled_out, lines))


class JsonFormatter(logging.Formatter):
    """Formats a log record as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time_of(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_trace_ids(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, separators=(",", ":"))  # in ASCII, since terminals obey some other characters too


class _RareExportComplaints(logging.Filter):
    """A dead collector makes OpenTelemetry complain about every batch and retry. One line now and then is enough."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("opentelemetry."):
            return True
        if record.created < self._quiet_until.get(record.name, -math.inf):
            return False
        self._quiet_until[record.name] = record.created + _EXPORT_COMPLAINT_SECONDS
        record.exc_info = None
        return True


def _spelled_out(line: str) -> str:
    return line if line.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


def _time_of(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _trace_ids() -> dict[str, str]:
    context = trace.get_current_span().get_span_context()
    if not context.trace_flags.sampled:
        return {}
    return {"trace_id": trace.format_trace_id(context.trace_id), "span_id": trace.format_span_id(context.span_id)}
