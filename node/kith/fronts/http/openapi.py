"""The API's OpenAPI description, made from the table of routes."""

from collections.abc import Sequence
from typing import Any

import msgspec

from kith import __version__
from kith.daemon.jobs import Problem
from kith.fronts import signatures
from kith.fronts.http.routes import Route


class Failure(msgspec.Struct):
    error: Problem


def _json(description: str, schema: Any) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def describe(routes: Sequence[Route]) -> dict[str, Any]:
    kinds = [Failure, *(route.result for route in routes), *(route.request for route in routes)]
    (failure, *schemas), components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    paths: dict[str, dict[str, Any]] = {}
    for route, result in zip(routes, schemas, strict=False):
        request = components.pop(route.request.__name__)
        fields, required = request["properties"], request["required"]
        in_path = [name for name in fields if f"{{{name}}}" in route.path]
        description = signatures.summary(route.method)
        if route.as_job:
            description += " Starts a job, and returns it at once."
        operation = {
            "operationId": route.method.__name__,
            "description": description,
            "parameters": [
                {
                    "name": name,
                    "in": "path" if name in in_path else "query",
                    "required": name in required,
                    "schema": fields.pop(name),
                }
                for name in (in_path if route.has_body else list(fields))
            ],
            "responses": {
                "202" if route.as_job else "200": _json("Done.", result),
                "default": _json("An error.", failure),
            },
        }
        if route.has_body:
            operation["requestBody"] = _json("", request | {"required": [name for name in required if name in fields]})
        paths.setdefault(route.path, {})[route.verb.lower()] = operation
    paths["/v1/health"] = {"get": {"security": [], "responses": {"200": _json("The daemon runs.", {"type": "object"})}}}
    events = {"description": "The job, each time that it changes, until it ends.", "content": {"text/event-stream": {}}}
    paths["/v1/jobs/{id}/events"] = {
        "get": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}],
            "responses": {"200": events, "default": _json("An error.", failure)},
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "kith", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
