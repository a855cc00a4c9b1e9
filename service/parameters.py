"""Read an address's parameters into a shape. FastAPI's own way takes far longer for so many."""

from functools import cache
from typing import Any

from pydantic import ValidationError
from starlette.requests import Request

from .refusals import INVALID, Refusal, invalid
from .shapes import Shape


def _forms(schema: dict[str, Any]) -> list[dict[str, Any]]:
    """The types that a field may have, but for null."""
    if "anyOf" not in schema:
        return [] if schema.get("type") == "null" else [schema]
    return [form for part in schema["anyOf"] for form in _forms(part)]


def _in_an_address(schema: dict[str, Any]) -> dict[str, Any]:
    """Tags come as a repeated parameter, and a position as one text."""
    forms = _forms(schema)
    return next((one for one in forms if one.get("items", {}).get("type") == "string"), forms[0])


@cache
def documented(shape: type[Shape]) -> dict[str, Any]:
    """The parameters, as OpenAPI lists them."""
    schema = shape.model_json_schema()
    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": field["description"],
            "schema": _in_an_address(field),
        }
        for name, field in schema["properties"].items()
    ]
    return {"parameters": parameters}


@cache
def _repeatable(shape: type[Shape]) -> set[str]:
    parameters = documented(shape)["parameters"]
    return {one["name"] for one in parameters if one["schema"]["type"] == "array"}


def read[S: Shape](shape: type[S], request: Request) -> S:
    given: dict[str, Any] = {}
    for name, value in request.query_params.multi_items():
        if name in _repeatable(shape):
            given.setdefault(name, []).append(value)
        elif given.setdefault(name, value) != value:
            raise Refusal(INVALID, f"{name}: It is given twice.", name)
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise invalid(problem["loc"], problem) from None
