"""When to load numba, for work that comes in many small pieces.

No one piece repays the loading. So NumPy takes the pieces until it has spent about as long as the
loading would, and a kernel takes the rest. That costs at most twice as much as the better choice.
"""

from bayesnb._util.jit import can_use_numba


class JitThreshold:
    """It counts one kind of work, over the life of the process.

    The kernel must give exactly the plain result, or a result would depend on what ran before it.
    """

    def __init__(self, limit: int) -> None:
        self.work_left: float = limit

    def is_reached_by(self, work: int) -> bool:
        """Count this work, and say whether the kernel should do it."""
        self.work_left -= work
        return self.work_left < 0 and can_use_numba()

    def never_reach(self) -> None:
        """Keep to NumPy, for the rest of the process."""
        self.work_left = float("inf")


TREES = JitThreshold(16_000_000)  # cells compared, in growing trees and walking down them
