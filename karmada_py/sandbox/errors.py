"""What goes wrong in a sandbox, worded for the person who started it."""


class SandboxError(Exception):
    """A program is missing, failed, or did not become ready."""


class ApiError(SandboxError):
    """The API server refused a request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class MissingExtra(SandboxError):
    """A package that only the sandbox needs is not installed."""

    def __init__(self, package: str) -> None:
        super().__init__(
            f"the sandbox needs {package}: reinstall karmada-py with its 'sandbox' extra, or pip install it"
        )
