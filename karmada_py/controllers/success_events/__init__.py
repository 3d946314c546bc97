"""Karmada's Events for routine steps that succeed, under `compatibility.successEvents`.

These classes watch the caches and tell of the changes that the controllers of this process have stored. A step that
leaves no trace in a cache calls `EventRecorder.success` itself.
"""
