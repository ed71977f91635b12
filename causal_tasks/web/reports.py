"""The reports page as a web app. Whoever mounts it says who the user is, and which studies they may read."""

from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, FastAPI, Query, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from causal_tasks.errors import InputError
from causal_tasks.home.manifests import snapshot_ids
from causal_tasks.report import wording
from causal_tasks.store import open_store
from causal_tasks.study import Study, build_study
from causal_tasks.web.overview import Overview, overview, report_page, study_names

RECENT = 5
PAGE_SIZE = 50

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, no-store"}
_NO_STUDY = "There is no such study, or you may not read it."

_templates = Environment(
    loader=PackageLoader("causal_tasks.web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.filters.update(signed=wording.signed)
_templates.globals.update(interval=wording.interval)


def reports_app(
    home: str, user_of: Callable[..., Any], may_read: Callable[[Any, str], bool], login: str
) -> FastAPI:
    """`user_of` is a FastAPI dependency that refuses anonymous requests, which are sent to `login`."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(user_of)])

    def readable(name: str, user: Annotated[Any, Depends(user_of)]) -> Study:
        try:
            study = build_study({"name": name})
        except InputError:
            raise HTTPException(404, _NO_STUDY) from None
        if not may_read(user, study.name) or not snapshot_ids(open_store(home), study):
            raise HTTPException(404, _NO_STUDY)
        return study

    @app.get("/")
    def studies(request: Request, user: Annotated[Any, Depends(user_of)]) -> HTMLResponse:
        store = open_store(home)
        listed: dict[str, Overview | str] = {}
        for name in (name for name in study_names(store) if may_read(user, name)):
            try:
                listed[name] = overview(store, Study(name=name), RECENT)
            except InputError as error:
                listed[name] = str(error)
        return _page(request, "studies.html", studies=listed, page=0)

    @app.get("/studies/{name}")
    def snapshots(
        request: Request, study: Annotated[Study, Depends(readable)], page: Annotated[int, Query(ge=1)] = 1
    ) -> HTMLResponse:
        found = overview(open_store(home), study, PAGE_SIZE, skip=(page - 1) * PAGE_SIZE)
        return _page(request, "studies.html", studies={study.name: found}, page=page)

    @app.get("/reports/{name}/{key}")
    def report(study: Annotated[Study, Depends(readable)], key: str) -> HTMLResponse:
        if (content := report_page(open_store(home), study, key)) is None:
            raise HTTPException(404, "There is no such report. `whystars prune` may have deleted it.")
        # A report quotes reviews. In a sandbox, no mistake in quoting them can act as the logged-in user.
        return HTMLResponse(content, headers={**_HEADERS, "Content-Security-Policy": f"sandbox; {_POLICY}"})

    @app.get("/view/{name}/{key}")
    def view(request: Request, study: Annotated[Study, Depends(readable)], key: str) -> HTMLResponse:
        """A report under a link back to the list, which Airflow's frame does not offer."""
        return _page(request, "view.html", name=study.name, key=key)

    @app.api_route("/{rest:path}", methods=["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
    def anything_else() -> None:
        raise HTTPException(404, "There is no such page.")

    @app.exception_handler(HTTPException)
    def refuse(request: Request, error: HTTPException) -> HTMLResponse:
        if error.status_code in (401, 403):
            back = f"{login}?{urlencode({'next': request.url.path})}"
            return _page(
                request, "refusal.html", error.status_code, message="This needs a login.", login=back
            )
        return _page(request, "refusal.html", error.status_code, message=error.detail, login=None)

    @app.exception_handler(InputError)
    def unreadable(request: Request, error: InputError) -> HTMLResponse:
        return _page(request, "refusal.html", 503, message=str(error), login=None)

    return app


def _page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    text = _templates.get_template(template).render(root=request.scope.get("root_path", ""), **values)
    return HTMLResponse(text, status, {**_HEADERS, "Content-Security-Policy": f"{_POLICY}; frame-src 'self'"})
