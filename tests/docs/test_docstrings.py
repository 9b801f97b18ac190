"""Every public name says what it takes, what it gives and what it raises."""

import dataclasses
import functools
import importlib
import inspect
import pkgutil

import griffe
import pytest

import briskmetrics as bm

MODULES = [bm] + [
    importlib.import_module(f"briskmetrics.{module.name}")
    for module in pkgutil.iter_modules(bm.__path__)
    if not module.name.startswith("_")
]


def public_objects():
    """What we define, by its public path. Names that are forwarded to scikit-learn are its own."""
    for module in MODULES:
        yield module.__name__, module
        for name in module.__all__:
            found = getattr(module, name)
            if not getattr(found, "__module__", "").startswith("briskmetrics"):
                continue
            yield f"{module.__name__}.{name}", found
            for member, value in vars(found).items() if inspect.isclass(found) else ():
                is_public = member == "__call__" or not member.startswith("_")
                if is_public and member not in fields_of(found):
                    value = getattr(value, "__func__", value)
                    yield f"{module.__name__}.{name}.{member}", value


def fields_of(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.name[0] != "_"]
    return list(getattr(cls, "_fields", ()))


def parameters_of(function):
    parameters = inspect.signature(function).parameters
    return [name for name in parameters if name not in ("self", "cls")]


def faults_of(thing, is_method):
    """What the docstring lacks. Only a method may take arguments and refuse none."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if not text.partition("\n")[0].endswith("."):
        return ["a first line that is a sentence"]
    parsed = griffe.Docstring(text).parse("google", warnings=False)
    sections = {section.kind.value: section.value for section in parsed}

    def listed(kind):
        return [entry.name.lstrip("*") for entry in sections.get(kind, ()) if entry.description]

    faults = []
    if inspect.isfunction(thing):
        parameters, result = parameters_of(thing), inspect.signature(thing).return_annotation
        if listed("parameters") != parameters:
            faults.append(f"Args: {parameters}")
        if result not in (None, "None") and not sections.keys() & {"returns", "yields"}:
            faults.append("Returns")
        if parameters and not is_method and "raises" not in sections:
            faults.append("Raises")
    elif inspect.isclass(thing):
        if fields_of(thing):
            if listed("attributes") != fields_of(thing):
                faults.append(f"Attributes: {fields_of(thing)}")
        # Users do not construct a report or an error.
        elif thing is not bm.Report and not issubclass(thing, Exception):
            parameters = parameters_of(thing)
            if listed("parameters") != parameters:
                faults.append(f"Args: {parameters}")
    else:
        assert inspect.ismodule(thing) or isinstance(thing, property | functools.cached_property)
    return faults


def test_every_public_name_is_documented():
    objects = dict(public_objects())
    assert {"briskmetrics.Evaluator.load", "briskmetrics.textbook.apk"} <= objects.keys()
    faults = {
        path: faults_of(thing, inspect.isclass(objects.get(path.rpartition(".")[0])))
        for path, thing in objects.items()
    }
    assert {path: lacks for path, lacks in faults.items() if lacks} == {}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("y_pred: ", "y_hat: ", "Args"),
        ("Returns:", "Gives:", "Returns"),
        ("Raises:", "Errors:", "Raises"),
    ],
)
def test_an_incomplete_docstring_is_found(old, new, fault):
    damaged = functools.wraps(bm.f1_score)(lambda: None)
    damaged.__doc__ = damaged.__doc__.replace(old, new)
    assert [each.partition(":")[0] for each in faults_of(damaged, False)] == [fault]
