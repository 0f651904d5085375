"""Living within a key's storage quota."""

import threading

from glowhdr_cli.batch import Entry
from glowhdr_cli.client import ProblemError


class Storage:
    """The photos of this batch that take some of the key's storage, and will give it back."""

    def __init__(self) -> None:
        self._held: set[Entry] = set()
        self._frees = 0
        self._hopeless: tuple[int, ProblemError] | None = None
        self._changed = threading.Condition()

    def holds(self, entry: Entry) -> bool:
        return entry in self._held

    def hold(self, entry: Entry) -> int:
        with self._changed:
            self._held.add(entry)
            return self._frees

    def let_go(self, entry: Entry, freed: bool) -> None:
        with self._changed:
            self._held.discard(entry)
            self._frees += freed
            self._changed.notify_all()

    def wait_for_room(self, frees: int, size: int, refusal: ProblemError) -> None:
        """Returns once a job has been deleted since `hold`; raises if there is none to delete."""
        with self._changed:
            self._changed.wait_for(lambda: self._frees > frees or not self._held)
            if self._frees == frees:
                self._hopeless = size, refusal
                raise refusal

    def refuse_if_hopeless(self, size: int) -> None:
        """Spares the upload of a photo as large as one that found no room."""
        if self._hopeless and size >= self._hopeless[0]:
            raise ProblemError(self._hopeless[1].problem)
