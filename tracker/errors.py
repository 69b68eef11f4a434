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
