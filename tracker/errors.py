"""Situations that the user can mend. Each message gives the cause and the remedy."""


class TrackerError(Exception):
    pass


class NewerTrackerError(TrackerError):
    pass


class NotATrackerError(TrackerError):
    pass


class RefusedChangeError(TrackerError):
    pass
