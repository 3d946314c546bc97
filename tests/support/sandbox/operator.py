"""An operator that can be stopped, restarted and scraped."""

import urllib3

from karmada_py.sandbox import operator


class Operator(operator.Operator):
    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit code."""
        return self.process.stop()

    def restart(self) -> None:
        """Kills it, as a crash would, and starts it again with the same flags and ports."""
        self.kill()
        self.start()

    def metrics(self) -> str:
        """The text of /metrics."""
        url = f"http://{self.metrics_port.address}/metrics"
        return urllib3.request("GET", url, retries=False, timeout=30).data.decode()
