"""Serves the page on loopback, and keeps web sites that are open on this PC out of it."""

import logging
import secrets
import socket
import time

import waitress
from flask import Flask, Response, abort, g, render_template, request
from werkzeug.exceptions import HTTPException

from daemon.explanations import explain
from daemon.review import actions, comparing, pages, reports
from daemon.review.site import Site
from tracker.naming import file_name, in_words

log = logging.getLogger(__name__)

LARGEST_UPLOAD_BYTES = 200_000_000
RETRY_SECONDS = 10
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self';"
    " base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(site: Site) -> None:
    port = site.config().review.port
    told = False
    while True:
        try:
            listener = socket.create_server(("127.0.0.1", port))
            break
        except OSError as error:
            if not told:
                log.warning(
                    "The review page cannot use port %d (%s). Measuring goes on."
                    " Close the program that has it, or set another `port`.",
                    port,
                    error.strerror,
                )
            told = True
            time.sleep(RETRY_SECONDS)
    log.info("Review page: http://127.0.0.1:%d", port)
    logging.getLogger("waitress").setLevel(logging.ERROR)
    waitress.serve(
        make_app(site, port),
        sockets=[listener],
        threads=4,
        max_request_body_size=LARGEST_UPLOAD_BYTES,
        asyncore_loop_timeout=30,
    )


def make_app(site: Site, port: int) -> Flask:
    app = Flask(__name__)
    app.extensions["site"] = site
    app.config.update(
        SECRET_KEY=secrets.token_hex(),
        SESSION_COOKIE_NAME=f"organoid-watch-{port}",
        SESSION_COOKIE_SAMESITE="Strict",
    )
    token = secrets.token_urlsafe()
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
    app.jinja_env.globals |= {"token": token}
    app.jinja_env.filters |= {
        "file_name": file_name,
        "words": in_words,
    }
    for part in (pages, actions, reports, comparing):
        app.register_blueprint(part.blueprint)

    @app.before_request
    def refuse_strangers() -> Response | None:
        host = request.headers.get("Host", "")
        foreign_origin = request.headers.get("Origin") not in (None, f"http://{host}")
        # A link from elsewhere may open the page, but nothing may be fetched or embedded.
        embedded = (
            request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            and request.headers.get("Sec-Fetch-Dest") != "document"
        )
        if host not in hosts or foreign_origin or embedded:
            # Plain text: a rendered page would carry the token.
            return Response(
                f"Open http://127.0.0.1:{port} on this computer.", 403, mimetype="text/plain"
            )
        if request.method == "POST" and not secrets.compare_digest(
            request.form.get("token", "").encode(), token.encode()
        ):
            abort(
                403,
                "This page is from before a restart, so nothing was changed."
                " Go back, reload it and try again.",
            )
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.teardown_request
    def close_tracker(_: BaseException | None) -> None:
        if opened := g.pop("tracker", None):
            opened.close()

    @app.errorhandler(Exception)
    def show_error(error: Exception) -> tuple[str, int]:
        if isinstance(error, HTTPException):
            return render_template("error.html", message=error.description), error.code or 500
        if isinstance(error, OverflowError):  # an id too large for SQLite
            return render_template(
                "error.html", message="There is no such thing in the tracker."
            ), 404
        log.warning("The page %s failed. %s", request.path, explain(error), exc_info=error)
        return render_template("error.html", message=explain(error)), 500

    return app
