"""The public signatures and flags, as plain data that two releases can be compared by."""

import inspect

import genbound
from genbound.cli import app

PACKAGES = ("bounds", "complexity", "lab", "learners", "metrics", "report")


def surface():
    return {"python": dict(_python()), "commands": dict(_commands(app, "genbound"))}


def _python():
    for module in (genbound, *(getattr(genbound, name) for name in PACKAGES)):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path, _parameters(thing)
            if inspect.isclass(thing):
                yield from (
                    (f"{path}.{k}", _parameters(getattr(thing, k, None))) for k in _own(thing)
                )


def _own(kind):
    """Name the members that genbound defines, and not those that scikit-learn adds to a class."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("genbound")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    return sorted(n for n in names if not n.startswith("_") and not n.endswith("_request"))


def _parameters(thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return []
    parameters = inspect.signature(thing).parameters.values()
    return [[p.name, p.kind.name, _default(p.default)] for p in parameters]


def _default(value):
    if value is inspect.Parameter.empty:
        return "required"
    return repr(value) if isinstance(value, str | int | float | tuple | None) else "an object"


def _commands(command, path):
    if command.default_command is not None:
        parsed = command.assemble_argument_collection(default_parameter=app.default_parameter)
        arguments = [argument for argument in parsed if not argument.children]
        yield path, {n: _default(a.field_info.default) for a in arguments for n in a.names}
    for name in command:
        if not name.startswith("-"):
            yield from _commands(command[name], f"{path} {name}")
