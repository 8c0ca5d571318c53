"""The REST API as a table. Each route is one method: its parameters are the request, and its result the reply."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from kith.api.node import Node
from kith.daemon.jobs import Job, Jobs
from kith.fronts import signatures


class Route(Struct, frozen=True):
    """GET and DELETE take their parameters from the query string; the others from a JSON body."""

    verb: str
    path: str
    method: Callable[..., Any]
    request: type[Struct]
    as_job: bool

    @property
    def has_body(self) -> bool:
        return self.verb not in ("GET", "DELETE")

    @property
    def result(self) -> Any:
        return Job if self.as_job else signatures.result_type(self.method)


def route(spelled: str, method: Callable[..., Any], *, as_job: bool = False, **defaults: Any) -> Route:
    verb, path = spelled.split()
    return Route(verb, f"/v1{path}", method, signatures.request_type(method, defaults), as_job)


def routes(node: Node, jobs: Jobs) -> list[Route]:
    return [
        route("POST /search", node.search, proofs=False),
        route("GET /facets", node.facets),
        route("POST /verify", node.verify),
        route("GET /status", node.status),
        route("GET /service", node.service_status),
        route("POST /service", node.install_service),
        route("DELETE /service", node.remove_service),
        route("GET /id", node.id),
        route("PATCH /id", node.init),
        route("GET /stores", node.list_stores),
        route("POST /stores", node.add_store),
        route("PATCH /stores/{store}", node.configure_store),
        route("DELETE /stores/{store}", node.remove_store),
        route("GET /stores/{store}/skipped", node.skipped),
        route("POST /stores/{store}/approve", node.approve, as_job=True),
        route("GET /manifest", node.manifest),
        route("GET /sources", node.list_sources),
        route("POST /sources", node.add, as_job=True),
        route("POST /sources/move", node.move_source, as_job=True),
        route("POST /sources/drop-rules", node.drop_rules, as_job=True),
        route("DELETE /sources", node.remove_source),
        route("GET /documents", node.list_documents),
        route("GET /documents/tree", node.tree),
        route("GET /document", node.get),
        route("POST /document/original", node.original, as_job=True),
        route("PUT /document", node.put),
        route("PATCH /document", node.patch),
        route("DELETE /document", node.delete),
        route("POST /document/edit", node.edit),
        route("POST /document/append", node.append),
        route("GET /documents/recent", node.recent_notes),
        route("POST /document/move", node.move),
        route("POST /document/restore", node.restore_note),
        route("GET /document/where", node.where),
        route("GET /document/chunks", node.chunks),
        route("GET /document/links", node.links),
        route("GET /document/versions", node.versions),
        route("DELETE /document/versions", node.remove_version),
        route("GET /document/diff", node.diff),
        route("POST /document/prune", node.prune),
        route("POST /document/retain", node.retain),
        route("GET /jobs", jobs.list_jobs),
        route("POST /jobs", node.index, as_job=True),
        route("GET /jobs/{id}", jobs.get_job),
        route("DELETE /jobs/{id}", jobs.cancel_job),
        route("GET /grants", node.grants),
        route("POST /share", node.share),
        route("POST /join", node.join),
        route("GET /tickets", node.list_tickets),
        route("POST /tickets/show", node.show_ticket),
        route("POST /tickets/void", node.void_ticket),
        route("POST /revoke", node.revoke),
        route("POST /unshare", node.unshare),
        route("POST /leave", node.leave),
        route("GET /peers", node.list_peers),
        route("PATCH /peers/{peer}", node.update_peer),
        route("DELETE /peers/{peer}", node.remove_peer),
        route("POST /mirror", node.mirror, as_job=True),
        route("DELETE /mirror", node.drop_mirror),
        route("POST /sync", node.sync, as_job=True),
        route("GET /keepers", node.keeper_list),
        route("POST /keepers", node.keeper_add, as_job=True),
        route("POST /keepers/invite", node.keeper_invite),
        route("PATCH /keepers/{peer}", node.keeper_refuse),
        route("DELETE /keepers/{peer}", node.keeper_remove),
        route("POST /new", node.new),
        route("GET /log", node.query_log),
    ]
