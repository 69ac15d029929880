"""A hint names where its cause bites, and `pf-drift show` prints the same traps."""

import re
from collections import Counter

import pytest
from pf_drift import Problem
from pf_drift.proof.blind import BLIND
from pf_drift.show import show
from pf_drift.task import cause_hints, cause_names
from pf_drift.task.household import parse_household, read_household
from pf_drift.task.reference import work_out

from example import ACCOUNTS, HOLDINGS, IPS, SHIPPED

GAP = r"(\w+) has (no row for|an empty close on) ([\d-]{10})"


def to_name(problem):
    """What each cause's hint must name, found in the files' own text."""
    files, answer = problem.files, problem.answer
    rows = {name: [row.split(",") for row in text.splitlines()[1:]] for name, text in files.items()}
    prices = {name[12:-4]: rows[name] for name in files if name.startswith("data/")}
    policy = re.findall(r"(\w+): (\S+)", files[IPS])
    absolute, relative = (value for key, value in policy if key.endswith("_band"))
    ids, lots, net = [row[0] for row in rows[ACCOUNTS]], rows[HOLDINGS], Counter()
    for _, ticker, quantity in lots:
        net[ticker] += int(quantity.replace(".", ""))
    held = {ticker for ticker in net if net[ticker]}
    days = sorted({row[0] for table in prices.values() for row in table})
    [empty] = (sleeve for sleeve, weight in answer["household_weights"].items() if not weight)
    return {
        "lagging_ticker": {answer["as_of"]}
        | {t for t in held if prices[t][-1][0] < days[-1] or not prices[t][-1][4]},
        "unheld_ticker": prices.keys() - held,
        "price_gap": {
            t for t in held if [row[0] for row in prices[t] if row[4]] != days[: len(prices[t])]
        },
        "names": {name for name in ids if name[0] == "0"} | held & {"ON", "NA"},
        "lots": {
            lot[1] for lot in lots if lot[1] in held and ("-" in lot[2] or lots.count(lot) > 1)
        },
        "cash": set(ids) - {lot[0] for lot in lots} | {t for t, s in policy if s == "cash"},
        "omitted": {empty},
        "zero_target": {absolute} | {sleeve for sleeve, target in policy if target == "0.00"},
        "band_rule": {absolute, relative} | ({empty} if problem.kind == "messy" else set()),
    }


def words(text):
    return set(re.findall(r"\w+(?:[-.]\w+)*", text))


@pytest.mark.parametrize("kind", SHIPPED)
def test_each_trap_blind_solution_is_told_where_it_went_wrong_on_100_seeds(kind):
    for seed in range(1, 101):
        problem = Problem(seed, kind)
        household, names = parse_household(problem.files), to_name(problem)
        hints = {}
        for blind in (blind for blind in BLIND.values() if kind in blind.kinds):
            result = problem.grade(blind.script(household).report())
            assert result.hints.keys() == set().union(*result.causes.values()) != set()
            hints |= result.hints
        for cause in hints.keys() & names.keys():
            assert names[cause] <= words(hints[cause]), (seed, cause)
            if cause != "lots":  # which also names a position of its own choice
                assert words(hints[cause]) & household.closes.keys() <= names[cause], (seed, cause)
        for ticker, gap, day in re.findall(GAP, hints.get("price_gap", "")):
            rows = problem.files[f"data/prices/{ticker}.csv"]
            assert day > problem.answer["as_of"]
            assert day <= rows.splitlines()[-1]
            closes = re.findall(rf"(?m)^{day},.*,(.*),\d+$", rows)
            assert closes == ([] if gap == "no row for" else [""]), (seed, ticker)
        assert len(re.findall(GAP, hints.get("price_gap", ""))) == 2 * (kind == "messy")
        account, count, ticker = re.search(r"(\S+) has (\d+) lots of (\w+)", hints["lots"]).groups()
        assert problem.files[HOLDINGS].count(f"\n{account},{ticker},") == int(count) > 1
        sold_out = {ticker for _, ticker, _ in household.lots} - household.held
        assert set(re.findall(r"(\w+) has prices but was sold", hints["unheld_ticker"])) == sold_out

        lines = show(problem).splitlines()
        assert max(map(len, lines)) <= 100
        assert len(set(lines) - {""}) == len(lines) - lines.count("")
        assert set().union(*names.values()) - {
            *re.findall(r"_band: (.*)", problem.files[IPS])
        } <= words(" ".join(lines))


def test_the_hint_for_names_says_what_misreads_each():
    problem = Problem(1, "messy")
    assert problem.grade(problem.answer | {"account_weights": {"x": {}}}).hints["names"] == (
        "Keep the names of accounts, sleeves and tickers exactly, as text. "
        "Here 02633833 starts with a zero, and PyYAML reads the ticker ON as true."
    )


@pytest.mark.parametrize("cause", cause_names.Cause)
def test_a_household_with_no_such_trap_gets_the_rule_alone(app, cause):
    household = read_household(app)
    hint = cause_hints.hint(cause, household, work_out(household))
    assert ("Here" in hint) == (cause in ("lagging_ticker", "cash"))
    assert ("2025-03-13" in hint) == (cause in ("lagging_ticker", "date"))


def test_a_bar_passes_its_band_just_where_there_is_a_breach():
    for seed in range(30):
        problem = Problem(seed, "messy")
        for line in show(problem).split("\n\n")[1].splitlines()[1:]:
            sleeve = line.split()[0]
            is_breach = any(entry["sleeve"] == sleeve for entry in problem.answer["breaches"])
            assert bool(re.search(r"#\|####:|:####\|#", line)) == is_breach, line
            assert ("#:" if problem.answer["drift"][sleeve] > 0 else ":#") not in line


def test_the_hint_for_format_gives_the_form_of_a_date():
    problem = Problem(1)
    stamped = problem.answer | {"as_of": f"{problem.answer['as_of']} 00:00:00"}
    assert "YYYY-MM-DD" in problem.grade(stamped).hints["format"]


def test_wrong_household_weights_over_right_account_weights_are_told_to_sum_them():
    problem = Problem(1)
    report = problem.answer
    for row in report["account_weights"].values():
        report["household_weights"] |= {sleeve: weight for sleeve, weight in row.items() if weight}
    assert "sum of its account weights" in problem.grade(report).hints["valuation"]
