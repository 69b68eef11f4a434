"""Mails the daily reports that have not yet gone out."""

import logging
import os
import smtplib
import ssl
from base64 import b64encode
from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from daemon.errors import UserError
from daemon.logs import printable
from daemon.settings.config import PASSWORD_VARIABLE, Mail
from tracker.store.database import Tracker
from tracker.store.experiments import experiment_name
from tracker.store.report_days import daily_reports, mark_mailed

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 20
GO_ON, LOGGED_IN, TOO_LARGE = 334, 235, 552


class RefusedMailError(UserError):
    """For good, and because of this very message."""


def send_due_mail(tracker: Tracker, mail: Mail) -> None:
    for report in daily_reports(tracker):
        if report.mail_due:
            if Path(report.path).exists():
                name = experiment_name(tracker, report.experiment_id)
                _send_or_give_up(mail, Path(report.path), f"Organoids: {name}, {report.day}")
            mark_mailed(tracker, report)


def _send_or_give_up(mail: Mail, pdf: Path, subject: str) -> None:
    """One report that the server will never take must not hold up the later ones."""
    try:
        send_report(mail, pdf, subject)
        log.info("Mailed %s.", pdf)
    except RefusedMailError as error:
        log.warning("%s It is not tried again: %s", error, pdf)
        with suppress(RefusedMailError):
            send_report(mail, pdf, subject, is_attached=False)


def send_report(mail: Mail, pdf: Path, subject: str, is_attached: bool = True) -> None:
    message = EmailMessage()
    message["From"], message["To"] = mail.sender, ", ".join(mail.to)
    message["Subject"], message["Date"] = printable(subject), formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=mail.sender.rpartition("@")[2].strip("> "))
    if is_attached:
        message.set_content("The daily report of organoid-watch is attached.")
        message.add_attachment(pdf.read_bytes(), "application", "pdf", filename=pdf.name)
    else:
        message.set_content(f"The mail server refused the daily report. It is on the PC as {pdf}")
    if mail.user and PASSWORD_VARIABLE not in os.environ:
        raise UserError(f"The report was not mailed. Set the password in {PASSWORD_VARIABLE}.")
    try:
        with _connect(mail) as server:
            if mail.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if mail.user:
                _log_in(server, mail.user)
            if refused := server.send_message(message):
                log.warning("The mail server refused %s. Check `to` in [mail].", ", ".join(refused))
    except OSError as error:
        # A server's own words could repeat what it was sent, so they are not passed on.
        cause = f"code {error.smtp_code}" if hasattr(error, "smtp_code") else error
        if isinstance(error, smtplib.SMTPRecipientsRefused):
            cause = "it refused every address in `to`"
        code = getattr(error, "smtp_code", 0)
        is_final = code == TOO_LARGE or (isinstance(error, smtplib.SMTPDataError) and code >= 500)
        raise (RefusedMailError if is_final else UserError)(
            f"The report was not mailed through {mail.host} ({cause}). Check [mail] in the config."
        ) from None


def _log_in(server: smtplib.SMTP, user: str) -> None:
    """In UTF-8 (RFC 4616), which smtplib's own login refuses.

    Whatever goes wrong in here may quote the password, so only a reply's code gets out.
    """
    server.ehlo_or_helo_if_needed()
    offered, code = server.esmtp_features.get("auth", "").upper().split(), None
    with suppress(OSError, ValueError):
        password = os.environ[PASSWORD_VARIABLE]
        if "PLAIN" in offered:
            lines = ["AUTH PLAIN " + _base64(f"\0{user}\0{password}")]
        else:
            lines = ["AUTH LOGIN", _base64(user), _base64(password)]
        for line in lines:
            if (code := server.docmd(line)[0]) != GO_ON:
                break
    if code != LOGGED_IN:
        raise UserError(
            f"The report was not mailed, as the server did not let {user} log in"
            f"{f' (code {code})' if code else ''}. Check `user` in [mail], and {PASSWORD_VARIABLE}."
        )


def _base64(text: str) -> str:
    return b64encode(text.encode()).decode()


def _connect(mail: Mail) -> smtplib.SMTP:
    if mail.security == "tls":
        return smtplib.SMTP_SSL(
            mail.host, mail.port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context()
        )
    return smtplib.SMTP(mail.host, mail.port, timeout=TIMEOUT_SECONDS)
