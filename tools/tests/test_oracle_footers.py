"""A footer below a blank row is cut, and any other line of text is refused."""

import pytest

from example import ACCOUNTS, HOLDINGS, write
from halves import EQ, PLAIN, lots, weight_of_stocks

NOTES_FIRST = "notes,account_id,ticker,quantity\n,A,EQ,10\n,A,BD,20\n"
NUMBER_FIRST = "quantity,account_id,ticker\n10,A,EQ\n20,A,BD\n"
PROSE = "Prices are delayed by 15 minutes"


def ending_with(lines, name=HOLDINGS):
    return {name: PLAIN[name] + lines}


def text(line):
    return f"a line of text is neither a row nor a footer: {line!r}; delete it or fill it in"


REFUSED = {
    **{
        f"{heading}{padding} after {gap!r}": (
            ending_with(f"{gap}{heading}{padding}\nA,EQ,4\n"),
            f"holdings.csv: {text(heading)}",
        )
        for heading in ("Closed positions (sold in 2024)", "# sold")
        for padding in ("", ",,")
        for gap in ("", "\n")
    },
    "a lot typed with spaces": (ending_with("Roth IRA EQ 5"), text("Roth IRA EQ 5")),
    "an account with no cash": (
        ending_with("Ally High Yield Savings,,", ACCOUNTS),
        f"accounts.csv: {text('Ally High Yield Savings')}",
    ),
    **{
        f"a close typed with spaces{padding}": (
            ending_with(f"13 Mar 2025 100{padding}", EQ),
            f"EQ.csv: {text('13 Mar 2025 100')}",
        )
        for padding in ("", ",,,,,")
    },
    "a blank row that is not the last": (ending_with(f"\nA,EQ,4\n{PROSE}"), text(PROSE)),
    "a blank row only below it": (ending_with(f"{PROSE}\n\nThis is not advice"), text(PROSE)),
    "a blank row only in a note": (lots("notes", f'EQ,10,"a\n\nb"\n{PROSE}'), text(PROSE)),
    "a heading under notes": ({HOLDINGS: NOTES_FIRST + "Old ones,,,\n,A,EQ,4"}, text("Old ones")),
    "a heading under numbers": ({HOLDINGS: NUMBER_FIRST + "Old\n4,A,EQ"}, text("Old")),
    "a heading in the last cell": (lots("Tag", "EQ,10,a\n,,,Old", "EQ,4,a"), text("Old")),
    **{
        f"no prose: {row}": (ending_with(f"\n{row}"), text(row))
        for row in (
            "My old joint account;EQ;5",
            "My old joint account\tEQ\t5",
            "My old joint account; EQ; 5",
            "My old joint account|EQ|5",
            "My old joint account;EQ;five",
            "#123;EQ;5",
            "Old joint account",
        )
    },
    "commas among semicolons": (
        {HOLDINGS: "account_id;ticker;quantity\nA;EQ;10\n\nMy old account, EQ, 5"},
        text("My old account, EQ, 5"),
    ),
    "no letter": (
        ending_with("\n1 200 000 000"),
        "fewer values than the header: ['1 200 000 000']",
    ),
    "two cells, padded": (ending_with(f"\n{PROSE},EQ,"), "blank quantity in a row: ['Prices are"),
    "two cells": (ending_with(f"\n{PROSE},EQ"), "fewer values than the header: ['Prices are"),
    "too many cells": (ending_with(f"\n{PROSE}, , , , ,"), "more values than the header"),
    "a whole row": (ending_with("\n#123,EQ,5"), "not listed in accounts.csv: '#123'"),
    "a quote left open over a lot": (ending_with('\n"# sold\nA,EQ,4\n'), "an open quote"),
    "a second currency": (ending_with("\nOne $ buys about one €"), "mixes $ on line 5 and €"),
}

READ = {
    "a footer": ending_with(f"\n{PROSE}"),
    "a footer padded past the header": ending_with(f"\n{PROSE},,,,,,,"),
    "a footer below a quoted blank row": ending_with(f'"","",""\n"{PROSE}","",""'),
    "a footer below notes": {HOLDINGS: f"{NOTES_FIRST},,,\n{PROSE},,,"},
    "a last note with a blank line": lots("notes", "EQ,10,", f'BD,20,"a\n\n{PROSE}"'),
    "a row with only its index": {
        HOLDINGS: ",account_id,ticker,quantity\n0,A,EQ,10\n1,,,\n2,A,BD,20"
    },
    **{
        f"no close on {form}": {EQ: f"date,close\n{form.format(14)},\n{form.format(13)},100\n"}
        for form in ("2025-03-{}", "2025-03-{}T16:00:00", '"Mar {}, 2025 4:00 PM"')
    },
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(tmp_path, refusal, case):
    files, cause = REFUSED[case]
    assert cause in refusal(write(tmp_path, PLAIN | files))


@pytest.mark.parametrize("case", READ)
def test_read(tmp_path, case):
    assert weight_of_stocks(tmp_path, READ[case]) == 0.5
