import ssl
from base64 import b64encode
from datetime import datetime, timedelta

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from daemon.opening import current_tracker
from daemon.outputs.mail import send_due_mail
from daemon.outputs.reporting import WriteReport
from daemon.service.chores import write_due_reports
from daemon.settings.config import load_config
from tests.support import free_port, wait_for

PASSWORD = "Grüße-秘密-hunter2"
VARIABLE = "ORGANOID_WATCH_SMTP_PASSWORD"
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


class Server(list):
    """Quotes the password when it refuses something, as a careless server might."""

    password, refuses_mail = PASSWORD, False

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.refuses_mail and b"application/pdf" in envelope.content:
            return "552 Too large for hunter2"
        self.append(envelope.content)
        return "250 OK"

    def check(self, server, session, envelope, mechanism, login):
        if login.password.decode() == self.password:
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message="535 hunter2 is wrong")


@pytest.fixture(params=["PLAIN", "LOGIN"])
def server(lab, monkeypatch, request):
    authority, port, server = trustme.CA(), free_port(), Server()
    authority.cert_pem.write_to_path(lab.folder / "ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.folder / "ca.pem"))
    monkeypatch.setenv(VARIABLE, PASSWORD)
    lab.configure(
        f'[mail]\nhost = "127.0.0.1"\nport = {port}\nuser = "scope"\n'
        'sender = "a@example.org"\nto = "b@example.org"'
    )
    controller = Controller(
        server,
        "127.0.0.1",
        port,
        tls_context=context,
        authenticator=server.check,
        auth_exclude_mechanism=[request.param],
    )
    controller.start()
    yield server
    controller.stop()


def test_a_password_in_any_script_logs_in(lab, server):
    lab("report", "--mail")
    assert len(server) == 1
    server.refuses_mail = True
    assert "(code 552)" in (said := lab("report", "--mail", status=1))
    assert "hunter2" not in said


def test_a_refused_password_reaches_no_log_or_message(lab, server):
    server.password = "another"
    lab.edit("23:59:59", "00:00")
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.start()
    wait_for(lambda: "did not let scope log in (code 535)" in lab.printed())
    log = (lab.folder / "logs/organoid-watch.log").read_text("utf-8")
    said = lab.printed() + log + lab("status", status=None) + lab("report", "--mail", status=1)
    assert "hunter2" not in said
    assert b64encode(PASSWORD.encode()).decode() not in said


@pytest.mark.parametrize(
    "typed",
    [
        '[mail]\nPassword = "hunter2"',
        '[[mail]]\npassword = "hunter2"',
        '[mail]\nhost = "smtp://scope:hunter2@example.org"\nsender = "a@b"\nto = "a@b"',
        '[mail]\nhost = "h"\nsender = "hunter2"\nto = "a@b"',
        '[[watcher]]\npassword = "hunter2"',
    ],
)
def test_a_password_typed_into_the_config_is_not_repeated(lab, typed):
    lab.configure(typed)
    said = lab("status", status=1)
    assert "config.toml" in said
    assert "hunter2" not in said


def test_a_report_that_is_refused_for_good_does_not_block_the_next(lab, server):
    def send_daily(days_ahead):
        lab.photograph(f"org{days_ahead}_wt_d02_LabA.jpg")
        lab.ingest()
        config = load_config(lab.config)
        with current_tracker(config) as tracker:
            now = datetime.now() + timedelta(days_ahead)
            write_due_reports(tracker, config, now, WriteReport.__call__)
            send_due_mail(tracker, config.mail)

    server.refuses_mail = True
    send_daily(1)
    assert [b"refused the daily report" in mail for mail in server] == [True]
    server.refuses_mail = False
    send_daily(2)
    assert [b"application/pdf" in mail for mail in server] == [False, True]
