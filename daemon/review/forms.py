"""What every form shares: who signs it, how it is refused, and where the page goes next.

The page's script sends forms in the background and gets JSON, so that nothing typed or drawn is
lost when one is refused. Without the script they are answered by a redirect.
"""

import re

from flask import flash, g, jsonify, redirect, request
from werkzeug import Response

from daemon import editing
from daemon.errors import UserError
from daemon.numbers import to_number
from daemon.opening import bring_up_to_date
from daemon.review.site import measurement_or_404, site, tracker
from daemon.review.wording import for_page
from tracker.decisions import Signature
from tracker.model import Measurement
from tracker.store import edits, measurements

LONGEST_MESSAGE = 1000


class ConflictError(UserError):
    """Someone else changed the same thing. Sending the form again overrules them."""

    def __init__(self, message: str, seen: object) -> None:
        super().__init__(f"{message} Nothing was saved. To overrule that, do it once more.")
        self.seen = seen


def is_scripted() -> bool:
    return request.headers.get("Accept") == "application/json"


def own_page(field: str) -> str:
    target = request.form.get(field, "")
    return target if re.fullmatch(r"/(?:\w[\w/?=&%.+-]*)?\??", target, re.ASCII) else "/"


def signed() -> Signature:
    return editing.signature(request.form.get("author"), request.form.get("reason", ""))


def number_in(text: str, what: str) -> float:
    try:
        return to_number(text.strip(), None)
    except ValueError as error:
        cause = (
            "could be read in two ways; type it without separators"
            if "separator" in str(error)
            else error
        )
        raise UserError(f"The {what} {text.strip()!r} {cause}.") from error


def unchanged(source_id: int) -> Measurement:
    """The picture, unless it has been edited since the form was drawn."""
    one, seen = measurement_or_404(source_id), request.form.get("seen", type=int)
    files = [one.source_id, *(f.source_id for f in measurements.files_of_capture(tracker(), one))]
    if seen is not None and (later := [s for s in edits.steps_on(tracker(), files) if s.id > seen]):
        message = f"Since this page was opened, {later[-1].author} did this: {later[-1].summary}."
        raise ConflictError(message, later[-1].id)
    return one


def refused(error: Exception) -> Response:
    message = for_page(str(error))[:LONGEST_MESSAGE]
    if is_scripted():
        return jsonify(error=message, seen=getattr(error, "seen", None))
    flash(message, "error")
    return redirect(own_page("here"), 303)


def fill_in(selector: str, html: str) -> Response:
    """Shows this within the form's page, and leaves all else as it is."""
    return (
        jsonify(into=selector, html=html) if is_scripted() else Response(html, mimetype="text/html")
    )


def done(message: str = "", undoable: int | None = None, then: str | None = None) -> Response:
    g.is_done = True
    bring_up_to_date(tracker(), site().config())
    site().after_change()
    if message:
        flash(for_page(message)[:LONGEST_MESSAGE], f"undo-{undoable}" if undoable else "done")
    target = then or own_page("next" if "next" in request.form else "here")
    return jsonify(next=target, is_silent=not message) if is_scripted() else redirect(target, 303)


def changed(number: int, remark: str = "", then: str | None = None) -> Response:
    return done(f"{edits.summary_of(tracker(), number)}. {remark}", number, then)
