"""The loans of a small lending library."""

from datetime import date, timedelta

LOAN_DAYS = 21


def due_date(lent: date) -> date:
    return lent + timedelta(days=LOAN_DAYS)
