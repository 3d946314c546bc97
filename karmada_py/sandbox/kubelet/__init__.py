"""The part of a kubelet that an API server calls, for `logs` and `exec` on simulated nodes. No container runs."""
