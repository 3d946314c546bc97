"""What the readers refuse. The limits keep a hostile or runaway file from exhausting memory or the stack."""

MIB = 2**20
MAX_FILE_BYTES = 512 * MIB
MAX_DEPTH = 100
MAX_ALIAS_BYTES_IN_OBJECT = 4 * MIB
"""An API server takes no object of this size."""
MAX_ALIAS_BYTES_IN_FILE = 64 * MIB

TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class Malformed(Exception):
    """The text is not a document that we can read."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line
