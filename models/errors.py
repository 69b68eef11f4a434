"""Situations that the user can mend. Each message gives the cause and the remedy."""

from pathlib import Path


class ModelError(Exception):
    pass


class UnsuitableModelError(ModelError):
    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)

    def __str__(self) -> str:
        return (
            "The model {} {}. Use a file that `organoid-watch train` wrote for this task.".format(
                *self.args
            )
        )


class NoDownloadError(ModelError):
    def __str__(self) -> str:
        return (
            f"The weights {self.args[0]} cannot be downloaded from huggingface.co."
            " Connect to the internet, or add --from-scratch."
        )
