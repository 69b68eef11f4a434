"""Situations that the user can mend. Each message gives the cause and the remedy."""


class TrackerError(Exception):
    pass


class NewerTrackerError(TrackerError):
    pass


class NotATrackerError(TrackerError):
    pass


class RefusedChangeError(TrackerError):
    pass


class NameInUseError(RefusedChangeError):
    """The edit would replace a measurement, which the person must confirm."""


class ChoiceNeededError(RefusedChangeError):
    """A calibration would change stored sizes, and the person must say which is meant."""


class LostTrackerError(NotATrackerError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause} Run `organoid-watch restore` to go back to the latest of the backups."
