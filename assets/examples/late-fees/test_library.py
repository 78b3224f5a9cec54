import unittest
from datetime import date

from library import due_date


class Loans(unittest.TestCase):
    def test_a_loan_lasts_three_weeks(self):
        self.assertEqual(due_date(date(2026, 3, 2)), date(2026, 3, 23))
