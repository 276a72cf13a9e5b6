from datetime import datetime

import pytest

from bob.features.lookaround.rules import next_working_moment


@pytest.mark.parametrize(
    ("moment", "timezone", "expected"),
    [
        ("2027-01-05T08:00Z", "Europe/Madrid", "2027-01-05T08:00Z"),
        ("2027-01-05T07:59Z", "Europe/Madrid", "2027-01-05T08:00Z"),
        ("2027-01-05T16:00Z", "Europe/Madrid", "2027-01-06T08:00Z"),
        ("2027-01-03T22:30Z", "Australia/Sydney", "2027-01-03T22:30Z"),
        ("2027-03-13T01:00Z", "America/Los_Angeles", "2027-03-15T16:00Z"),
        ("2027-01-08T10:00Z", "Asia/Jerusalem", "2027-01-10T07:00Z"),
        ("2027-01-02T08:00Z", "Nowhere/Known", "2027-01-04T09:00Z"),
    ],
)
def test_working_hours_follow_the_persons_clock_and_skip_weekends(moment, timezone, expected):
    assert next_working_moment(datetime.fromisoformat(moment), timezone) == datetime.fromisoformat(expected)
