"""Reads a TOML file into a validated model, and says plainly what is wrong with it."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from daemon.errors import ConfigError

BACKSLASH_REMEDY = r"Put a Windows path in single quotes, as in 'D:\Pictures'."


class Section(BaseModel):
    """A field's description is the example that an error message offers."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_letter_case(cls, values: Any) -> Any:
        if isinstance(values, dict) and len({key.lower() for key in values}) == len(values):
            return {key.lower(): value for key, value in values.items()}
        return values


Model = TypeVar("Model", bound=Section)


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(
            f"{path} is not UTF-8 text. Save it again with the encoding UTF-8."
        ) from None  # that error holds the whole file


def parse(text: str, model: type[Model], path: Path) -> Model:
    try:
        return model.model_validate(tomllib.loads(text), context=path.parent)
    except tomllib.TOMLDecodeError as error:
        about_backslash = "\\" in str(error) or "hex" in str(error)
        remedy = (
            BACKSLASH_REMEDY
            if about_backslash
            else (
                "Write each setting once, as key = value,"
                " with text in straight quotes and a decimal point in numbers."
            )
        )
        raise ConfigError(f"{path} is not valid TOML: {error}. {remedy}") from error
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise ConfigError(f"{path}: {_explained(first, model)}") from None  # it quotes the input


def set_key(document: Any, key: str, value: Any) -> None:
    """In a tomlkit document, whatever the key's letter case. None removes it. Comments stay."""
    import tomlkit

    known = next((own for own in document if own.lower() == key), key)
    is_replaced = value is None or (isinstance(value, list) and isinstance(value[0], dict))
    if is_replaced and known in document:
        text = tomlkit.dumps({known: document.item(known)})
        del document[known]
        for comment in re.findall(r"""(?m)^(?:[^#"'\n]|"[^"\n]*"|'[^'\n]*')*#(.*)$""", text):
            document.add(tomlkit.comment(comment.strip()))
    if value is not None:
        document[known] = value


def _explained(problem: ErrorDetails, model: type[Section]) -> str:
    owner, field, where = model, None, []
    inner: type[Section] | None = model
    for part in problem["loc"]:
        if isinstance(part, int):
            where += [f"entry {part + 1}"] if inner else []
        elif inner:
            owner, field = inner, inner.model_fields.get(part)
            inner = _section_in(field.annotation) if field else None
            where.append(f"`{part}`")
    place = " in ".join(reversed(where)).replace(" in `", " of `")
    if problem["type"] == "extra_forbidden":
        return f"{place} is not a setting. {_suggestion(str(problem['loc'][-1]), owner, model)}"
    example = f" For example: {field.description}" if field and field.description else ""
    if problem["type"] == "missing":
        return f"{place} is missing or incomplete.{example}"
    if problem["type"] == "value_error":
        return f"{place + ' ' if place else ''}{problem['msg'].removeprefix('Value error, ')}"
    fault = problem["msg"].replace("Input should", "It should").replace("a valid tuple", "a list")
    # A password may have been typed under [mail], or swept into a wrongly bracketed table.
    is_private = "mail" in problem["loc"] or "{" in repr(problem["input"])
    return (
        f"{place} cannot be {'that' if is_private else repr(problem['input'])}. {fault}.{example}"
    )


def _suggestion(key: str, owner: type[Section], root: type[Section]) -> str:
    if owner is not root and key in root.model_fields:
        return "Move it to the top of the file, above the first line in [brackets]."
    if close := get_close_matches(key.lower(), owner.model_fields, 1):
        return f"Did you mean `{close[0]}`?"
    return f"The settings there are: {', '.join(owner.model_fields)}."


def _section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
