"""Situations that the user can mend. Each message gives the cause and the remedy."""


class UserError(Exception):
    pass


class ConfigError(UserError):
    pass
