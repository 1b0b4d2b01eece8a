"""Flags made from a settings model, and filled from flags, then variables, then `triagist.toml`."""

import functools
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import SecretStr, ValidationError
from pydantic.fields import FieldInfo

from triagist.errors import TriagistError, describe
from triagist.settings import Settings

SETTINGS_FILE = Path("triagist.toml")

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def with_settings(model: type[Settings]) -> Callable[[Command], Command]:
    """Give a command one flag per field of `model`, and pass it the result as `settings`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            flags = {name: arguments.pop(name, None) for name in model.model_fields}
            given = {name: value for name, value in flags.items() if value not in (None, ())}
            try:
                settings = model.model_validate(_from_file(model) | _from_variables(model) | given)
            except ValidationError as error:
                raise TriagistError(describe(error)) from None
            command(settings=settings, **arguments)

        decorated: Command = run
        for name, field in reversed(model.model_fields.items()):
            if not is_secret(field):  # Flags show in process listings.
                decorated = _option(name, field)(decorated)
        return decorated

    return decorate


def is_secret(field: FieldInfo) -> bool:
    return SecretStr in (field.annotation, *get_args(field.annotation))


def _option(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    default = field.get_default(call_default_factory=True)
    shown = ", ".join(default) if isinstance(default, tuple) else default
    note = f"  [default: {shown}]" if shown and not field.is_required() else ""
    option = functools.partial(click.option, help=f"{field.description}{note}")
    origin = get_origin(field.annotation)
    if field.annotation is bool:
        return option(f"--{flag}/--no-{flag}", name, default=None)
    if origin is Literal:
        return option(f"--{flag}", name, type=click.Choice(get_args(field.annotation)))
    kinds = {origin, field.annotation, *get_args(field.annotation)}
    metavars = {dict: "KEY=VALUE", int: "N", float: "NUMBER", Path: "PATH"}
    metavar = next((metavar for kind, metavar in metavars.items() if kind in kinds), "TEXT")
    return option(f"--{flag}", name, multiple=origin in (tuple, dict), metavar=metavar)


def _from_variables(model: type[Settings]) -> dict[str, str]:
    values = {}
    for name, field in model.model_fields.items():
        variable = f"TRIAGIST_{name.upper()}"
        if value := os.environ.get(variable):
            values[name] = value
        elif is_secret(field) and (path := os.environ.get(f"{variable}_FILE")):
            values[name] = Path(path).read_text(encoding="utf-8").rstrip("\r\n")
    return values


def _from_file(model: type[Settings]) -> dict[str, Any]:
    """One file serves every command, so a key is unknown only if none of them has it."""
    if not SETTINGS_FILE.exists():
        return {}
    from triagist_trainer.settings import TrainSettings
    from triagist_worker.settings import WorkerSettings

    try:
        table = tomllib.loads(SETTINGS_FILE.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise TriagistError(f"{SETTINGS_FILE} is not valid TOML: {error}") from None
    values = {key.replace("-", "_"): value for key, value in table.items()}
    known = model.model_fields | TrainSettings.model_fields | WorkerSettings.model_fields
    if unknown := sorted(values.keys() - known.keys()):
        raise TriagistError(f"{SETTINGS_FILE} has unknown keys: {', '.join(unknown)}")
    return {name: value for name, value in values.items() if name in model.model_fields}
