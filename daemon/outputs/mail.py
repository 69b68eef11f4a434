"""Mails the daily reports that have not yet gone out."""

import logging
import os
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from daemon.errors import UserError
from daemon.logs import printable
from daemon.settings.config import Mail
from tracker.database import Tracker

log = logging.getLogger(__name__)
PASSWORD_VARIABLE = "ORGANOID_WATCH_SMTP_PASSWORD"
TIMEOUT_SECONDS = 20


def send_due_mail(tracker: Tracker, mail: Mail) -> None:
    for report in tracker.rows(
        "SELECT r.id, r.day, r.path, e.name FROM daily_reports r"
        " JOIN experiments e ON e.id = r.experiment_id WHERE mail_due ORDER BY r.id"
    ):
        if Path(report["path"]).exists():
            send_report(mail, Path(report["path"]), f"Organoids: {report['name']}, {report['day']}")
            log.info("Mailed %s.", report["path"])
        tracker.update("daily_reports", report["id"], {"mail_due": False})


def send_report(mail: Mail, pdf: Path, subject: str) -> None:
    message = EmailMessage()
    message["From"], message["To"] = mail.sender, ", ".join(mail.to)
    message["Subject"], message["Date"] = printable(subject), formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=mail.sender.rpartition("@")[2].strip("> "))
    message.set_content("The daily report of organoid-watch is attached.")
    message.add_attachment(pdf.read_bytes(), "application", "pdf", filename=pdf.name)
    if mail.user and PASSWORD_VARIABLE not in os.environ:
        raise UserError(f"The report was not mailed. Set the password in {PASSWORD_VARIABLE}.")
    try:
        with _connect(mail) as server:
            if mail.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if mail.user:
                server.login(mail.user, os.environ[PASSWORD_VARIABLE])
            if refused := server.send_message(message):
                log.warning("The mail server refused %s. Check `to` in [mail].", ", ".join(refused))
    except OSError as error:
        raise UserError(
            f"The report was not mailed through {mail.host} ({error}). Check [mail] in the config."
        ) from error


def _connect(mail: Mail) -> smtplib.SMTP:
    if mail.security == "tls":
        return smtplib.SMTP_SSL(
            mail.host, mail.port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context()
        )
    return smtplib.SMTP(mail.host, mail.port, timeout=TIMEOUT_SECONDS)
