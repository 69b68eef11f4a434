"""Serves the page on loopback, and keeps web sites that are open on this PC out of it."""

import logging
import secrets
import socket
import threading
import time

import waitress
from flask import Flask, Response, abort, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from daemon.errors import UserError
from daemon.explanations import explain
from daemon.review import (
    actions,
    archives,
    calibrating,
    comparing,
    experiments,
    live,
    outlines,
    pages,
    reports,
    rounds,
    setting_up,
)
from daemon.review.forms import is_scripted, refused
from daemon.review.site import Site
from daemon.review.wording import for_page
from daemon.service import liveness
from tracker.errors import TrackerError
from tracker.naming import file_name, in_words

log = logging.getLogger(__name__)

LARGEST_UPLOAD_BYTES, LARGEST_FORM_BYTES = 200_000_000, 20_000_000
RETRY_SECONDS = 10
MOST_REMEMBERED_FORMS = 500
_PARTS = (
    live,
    pages,
    actions,
    outlines,
    calibrating,
    rounds,
    setting_up,
    experiments,
    archives,
    reports,
    comparing,
)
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
                fault = (
                    f"The review page cannot use port {port} ({error.strerror}). Measuring goes on."
                    " Close the program that has it, or set another `port`."
                )
                log.warning("%s", fault)
                liveness.note(site.config(), "fault", fault)
            told = True
            time.sleep(RETRY_SECONDS)
    liveness.note(site.config(), "fault", None)
    liveness.note(site.config(), "serving", str(port))
    log.info("Review page: http://127.0.0.1:%d", port)
    logging.getLogger("waitress").setLevel(logging.ERROR)
    waitress.serve(
        make_app(site, port),
        sockets=[listener],
        threads=8,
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
    token = app.config["TOKEN"] = secrets.token_urlsafe()
    app.config.update(MAX_FORM_PARTS=None, MAX_FORM_MEMORY_SIZE=LARGEST_FORM_BYTES)
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
    app.jinja_env.globals |= {"token": token, "once": secrets.token_hex}
    app.jinja_env.filters |= {
        "file_name": file_name,
        "words": in_words,
        "plain": for_page,
    }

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

    _answer_each_form_once(app)
    for part in _PARTS:
        app.register_blueprint(part.blueprint)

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

    app.register_error_handler(Exception, _show_error)
    return app


def _answer_each_form_once(app: Flask) -> None:
    """Forms that change something take turns, and one that is sent twice is done once."""
    turn, answers = threading.Lock(), dict[str, tuple[bytes, int, str | None]]()

    @app.before_request
    def repeat_the_answer() -> Response | None:
        if request.method != "POST" or not (once := request.form.get("once")):
            return None
        g.has_turn = turn.acquire()
        if not (answer := answers.get(once)):
            return None
        headers = {"Location": answer[2]} if answer[2] else {"Content-Type": "application/json"}
        return Response(*answer[:2], headers)

    @app.after_request
    def remember_the_answer(response: Response) -> Response:
        if g.get("has_turn") and g.get("is_done"):
            answers[request.form["once"]] = response.data, response.status_code, response.location
            if len(answers) > MOST_REMEMBERED_FORMS:
                del answers[next(iter(answers))]
        return response

    @app.teardown_request
    def give_way(_: BaseException | None) -> None:
        if g.pop("has_turn", False):
            turn.release()


def _show_error(error: Exception) -> ResponseReturnValue:
    if isinstance(error, UserError | TrackerError) and request.method == "POST":
        return refused(error)
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    elif isinstance(error, OverflowError):  # an id too large for SQLite
        message, status = "There is no such thing in the tracker.", 404
    else:
        log.warning("The page %s failed. %s", request.path, explain(error), exc_info=error)
        message, status = explain(error), 500
    return jsonify(error=message) if is_scripted() else render_template(
        "error.html", message=message
    ), status
