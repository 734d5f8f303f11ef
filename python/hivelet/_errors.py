"""The exceptions and the warning."""

import inspect
import re
import warnings


class Error(Exception):
    """Anything that hivelet raises. Each attribute is None where it is not known."""

    file: str | None = None
    column: str | None = None
    line: int | None = None
    row: int | None = None
    byte: int | None = None


class InvalidError(Error, ValueError):
    """A statement, type, name, property or argument is wrong."""


class MalformedError(Error, ValueError):
    """A file is damaged, cut short, or not in the declared format."""


class UnrepresentableError(Error, ValueError):
    """A value does not fit where it is going: a format, Arrow, or a type of Python's."""


class UnsupportedError(Error):
    """The request is valid Hive, but hivelet does not do it."""


class LimitError(Error):
    """The input is past a limit of size or nesting."""


class StorageError(Error, OSError):
    """The operating system or the object store refused."""


class NotFoundError(StorageError, FileNotFoundError):
    """There is no such file or folder."""


class ExistsError(StorageError, FileExistsError):
    """The output exists, and `overwrite` was not given."""


class AccessError(StorageError, PermissionError):
    """Permission was denied."""


class DataWarning(UserWarning):
    """Values were read as NULL, or something about a file was guessed."""


for _class in (Error, *Error.__subclasses__(), *StorageError.__subclasses__(), DataWarning):
    _class.__module__ = "hivelet"

# The library names its cures by the command's flags.
_FLAG = re.compile(r"(?<=[ (])--(?:(header-line|date-order|encoding|decimal-separator|property) ([^\s;]+)|([a-z-]+))")
_KEYWORDS = {
    "to": "format= (to= in convert)",
    "overwrite": "overwrite=True",
    "no-header": "header=False",
    "plugin": "plugins=",
    **{name: name + "=" for name in ("schema", "ddl", "delimiter", "encoding", "record")},
}


def _keyword(flag: re.Match[str]) -> str:
    name, value, bare = flag.groups()
    if name == "header-line":
        return f"header={value}"
    if name == "property":
        return f"properties={dict([value.partition('=')[::2]])}"
    return f'{name.replace("-", "_")}="{value}"' if name else _KEYWORDS.get(bare, flag[0])


def _in_python(message: str) -> str:
    cause, *quoted_statement = re.split(r"(?=\n *\|\n)", message, maxsplit=1)
    return _FLAG.sub(_keyword, cause).replace("another time unit", "another time_unit=") + "".join(quoted_statement)


def exception(kind: str, message: str, file: str | None, column: str | None, place: tuple[str, int] | None) -> Error:
    """Called by the native part."""
    error: Error = globals()[kind](_in_python(message))
    error.file, error.column = file, column
    if place:
        setattr(error, *place)
    return error


def warn(note: str) -> None:
    """Warns at the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(_in_python(note), DataWarning, stacklevel=level)
