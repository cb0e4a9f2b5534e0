"""What a file can say of itself, whatever its format."""


class Raw:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.delimiter: str | None = None
        self.pointed: set[int] = set()  # columns whose decimal points are the format's own
        self.strings: dict[int, list[str]] = {}  # columns stored as such, with any declared levels
        self.unreadable: dict[str, str] = {}  # columns of lists, bytes and the like, with the type

    def quotes(self, value: str) -> bool:
        """Whether the value is anywhere written in quotes."""
        return False
