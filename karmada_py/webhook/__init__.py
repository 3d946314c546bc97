"""The mutating webhook that gives new policies our scheduler name. Every replica serves it, leader or not."""

from karmada_py.webhook.handler import install

__all__ = ["install"]
