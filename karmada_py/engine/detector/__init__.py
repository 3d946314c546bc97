"""Decides which policy holds each template, and what its binding should say before it is scheduled."""

from karmada_py.engine.detector.binding import build_binding, follow, release
from karmada_py.engine.detector.claims import PolicyKey, claim_of, read_claim
from karmada_py.engine.detector.detector import Detection, Detector
from karmada_py.engine.detector.exclusions import Exclusions
from karmada_py.engine.detector.index import PolicyIndex
from karmada_py.engine.detector.matching import Loser, Match, match

__all__ = [
    "Detection",
    "Detector",
    "Exclusions",
    "Loser",
    "Match",
    "PolicyIndex",
    "PolicyKey",
    "build_binding",
    "claim_of",
    "follow",
    "match",
    "read_claim",
    "release",
]
