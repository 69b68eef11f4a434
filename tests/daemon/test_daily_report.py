import email
import email.policy
from datetime import date, datetime, time, timedelta

import pytest
from aiosmtpd.controller import Controller

from daemon.opening import open_tracker
from daemon.service.chores import write_due_reports
from daemon.settings.config import load_config
from tests.support import free_port, pdf_text, wait_for

TODAY = date.today()


@pytest.fixture
def check(lab):
    """Asks what is due at a time of day, some days from now. Returns the days reported."""
    lab.edit("23:59:59", "02:30")

    def check(days, hour, minute=0):
        days_written = []

        def write(report):
            days_written.append((report.day - TODAY).days)
            return report.target

        config = load_config(lab.config)
        with open_tracker(config) as tracker:
            write_due_reports(
                tracker,
                config,
                datetime.combine(TODAY + timedelta(days), time(hour, minute)),
                write,
            )
        return days_written

    return check


def test_one_report_for_a_day_with_news_even_if_its_time_comes_twice(lab, check):
    lab.import_rows([("org01", "wt", 2, "LabA", 0.3)])
    assert check(0, 2, 29) == []
    assert check(0, 2, 30) == [0]
    lab.import_rows([("org02", "wt", 2, "LabA", 0.3)])
    assert [check(0, 2, 0), check(0, 2, 30), check(0, 23)] == [[], [], []]
    assert check(1, 3, 0) == [1]
    assert check(2, 3, 0) == []


def test_a_missed_report_is_made_up_for(lab, check):
    lab.import_rows([("org01", "wt", 2, "LabA", 0.3)])
    assert check(4, 1) == [0]


def test_pictures_that_came_while_it_was_off_get_a_report_for_each_day(lab, check):
    assert check(-4, 12) == []
    for day, days_ago in ((2, 3), (4, 1)):
        lab.photograph(f"org01_wt_d{day}_LabA.jpg", days_ago=days_ago)
    lab.ingest()
    assert check(0, 12) == [-3, -1]


def test_each_experiment_with_news_gets_its_own(lab, check):
    for name in ("one", "two"):
        lab.import_rows([("org01", "wt", 2, "LabA", 0.3)], "--experiment", name)
    assert check(0, 3) == [0, 0]
    lab("exclude", "org01_wt_d2_LabA", "--experiment", "two", "--reason", "lost")
    assert check(1, 3) == [1]


def test_the_daemon_writes_it_once_and_mails_it_when_the_server_is_back(lab):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    inbox, port = Inbox(), free_port()
    lab.edit("23:59:59", "00:00")
    lab.configure(
        f'[mail]\nhost = "127.0.0.1"\nport = {port}\nsecurity = "none"\nsender ='
        ' "a@example.org"\nto = "b@example.org"'
    )
    lab.photograph("org01_wt_d02_LabA.jpg")
    daemon = lab.start()
    wait_for(lambda: "was not mailed" in lab.printed())
    daemon.kill()
    daemon.wait()
    server = Controller(inbox, "127.0.0.1", port)
    server.start()
    try:
        lab.start()
        wait_for(lambda: "Mailed" in lab.printed())
    finally:
        server.stop()
    [pdf], [message] = list(lab.reports.iterdir()), inbox
    assert "org01 wt" in pdf_text(pdf)
    assert next(message.iter_attachments()).get_content() == pdf.read_bytes()
    assert "Wrote the daily report" not in lab.printed()
