"""A summary as text for a terminal, or as Markdown for a pull request."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal

from pf_drift.jobs.labels import Labels
from pf_drift.jobs.phrases import partial_note
from pf_drift.jobs.sentences import verdict_sentences
from pf_drift.jobs.summary import scored_exceptions
from pf_drift.shapes import AgentRow, Comparison, Difference, Estimate, Summary, TrialToOpen
from pf_drift.text import Quote, align, code, count_seeds, lines_to_text, markdown_table

_RATES: dict[Literal["mean_reward", "solved", "as_of_and_weights", "breaches_exact"], str] = {
    "mean_reward": "mean reward",
    "solved": "fully solved",
    "as_of_and_weights": "as_of_and_weights",
    "breaches_exact": "breaches_exact",
}
_MAX_TO_OPEN = 5  # trials listed for a row


def _counts(found: dict[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in found.items())


def _usage(row: AgentRow) -> str:
    figures = [
        ("{:,.0f} tokens", row["mean_tokens"], row["scored_with_tokens"]),
        ("${:.4f}", row["mean_cost_usd"], row["scored_with_cost"]),
        ("{:.1f} s", row["mean_agent_seconds"], row["scored_with_seconds"]),
    ]
    scored = row["scored"]
    return ", ".join(
        form.format(mean) + (f" (on {count} of {scored} trials)" if count < scored else "")
        for form, mean, count in figures
        if count
    )


def _total_cost(row: AgentRow) -> str:
    recorded = f"recorded by {row['trials_with_cost']} of {len(row['trials'])} trials"
    # Harbor deletes an attempt that it retries, and its cost with it.
    return f"at least ${row['total_cost_usd']:.4f}, {recorded}" if row["trials_with_cost"] else ""


def _errored_exceptions(row: AgentRow) -> str:
    names = Counter(t["exception"] for t in row["trials"] if t["reward"] is None and t["exception"])
    return _counts(dict(names.most_common()))


_DETAILS: dict[str, Callable[[AgentRow], str]] = {
    "causes": lambda row: _counts(row["causes"]),
    "exceptions in scored trials": lambda row: _counts(row["exceptions"]),
    "exceptions in errored trials": _errored_exceptions,
    "per scored trial": _usage,
    "total cost": _total_cost,
}


def _rate(rate: Estimate, form: str) -> str:
    """Rounding hides no failure, and no success."""
    value = rate["value"]
    if 0 < value < 1:
        value = min(max(value, 0.001), 0.999)
    return form.format(*(f"{figure:.3f}" for figure in (value, rate["low"], rate["high"])))


def _measures(comparison: Comparison) -> Iterator[tuple[str, int, Difference]]:
    """The name, number of seeds and difference of each measure that has a seed."""
    for suffix, found in ("", comparison), (", errored as 0", comparison["errored_as_0"]):
        if found and found["seeds"]:
            yield f"reward{suffix}", found["seeds"], found
            yield f"fully solved{suffix}", found["seeds"], found["solved"]


def _errored(row: AgentRow, other: AgentRow) -> int:
    """How many of a row's trials errored on the seeds that the other ran too."""
    seeds = {trial["seed"] for trial in other["trials"]}
    return sum(trial["reward"] is None and trial["seed"] in seeds for trial in row["trials"])


def _notes(comparison: Comparison, rows: list[AgentRow], quote: Quote) -> Iterator[str]:
    both_ran = (comparison["errored_as_0"] or comparison)["seeds"]
    if comparison["errored_as_0"]:
        other, baseline = rows[comparison["other"]], rows[comparison["baseline"]]
        ours, theirs = _errored(other, baseline), _errored(baseline, other)
        yield f"{ours} errored against {theirs}, on the {count_seeds(both_ran)} that both ran"
    if seeds := comparison["tasks_differ"]:
        yield f"the task differs on {seeds} of {both_ran} seeds: another version, network or edit"
    if fields := comparison["conditions_differ"]:
        yield f"the conditions differ in {', '.join(map(quote, fields))}"
    if comparison["conditions_unknown"]:
        yield "trials were regraded, and the conditions of their first run are not recorded"


def describe(trial: TrialToOpen) -> str:
    """A trial's reward, causes and exception."""
    outcome = "errored" if trial["reward"] is None else f"reward {trial['reward']}"
    return ", ".join(filter(None, (outcome, *trial["causes"], trial["exception"])))


def _closing(summary: Summary, labels: Labels, quote: Quote, partial: list[str]) -> Iterator[str]:
    yield from (f"{number}: {quote(text)}" for number, text in labels.long_settings.items())
    if any("=<hidden " in text for text in [*labels.names, *labels.long_settings.values()]):
        yield "Values that may be secret are hidden. `--show NAME` spells one out."
    exceptions = scored_exceptions(summary)
    if blamed := [name for name in summary["blamed_on_agent"] if name in exceptions]:
        yield f"Counted as the agent's own, by `--blame-agent`: {', '.join(map(quote, blamed))}"
    yield from (partial_note(quote(job)) for job in partial)
    if summary["other_tasks"]:
        yield f"Trials of other tasks, skipped: {summary['other_tasks']}"
    yield f"Unfinished trials: {summary['unfinished']}"


def rate_lines(row: AgentRow, label: str) -> list[str]:
    seeds = f", on {count_seeds(row['seeds'])}" if row["seeds"] else ""
    form = "{}  (95%: {} to {})"
    rates = [("", name, _rate(rate, form)) for key, name in _RATES.items() if (rate := row[key])]
    return [
        f"{label}: {row['scored']} scored, {row['errored']} errored{seeds}",
        *align(rates).splitlines(),
        *(f"  {title}: {text}" for title, detail in _DETAILS.items() if (text := detail(row))),
    ]


def first_few(lines: list[str]) -> list[str]:
    """A row's first trials to open, and a count of the rest."""
    more = len(lines) - _MAX_TO_OPEN
    return [*lines[:_MAX_TO_OPEN], f"  and {more:,} more"] if more > 0 else lines


def _trial_lines(row: AgentRow) -> list[str]:
    to_open = (trial for trial in row["trials"] if trial["reward"] != 1)
    return first_few([f"  open {t['trial']}  ({describe(t)})  seed {t['seed']}" for t in to_open])


def render_text(summary: Summary, labels: Labels) -> str:
    names = labels.names
    parts = [
        lines_to_text([*rate_lines(row, name), *_trial_lines(row)])
        for row, name in zip(summary["agents"], names, strict=True)
    ]
    sentences = verdict_sentences(summary, names, str)
    for comparison, sentence in zip(summary["comparisons"], sentences, strict=True):
        lines = [
            f"{names[comparison['other']]} against {names[comparison['baseline']]}",
            f"  {sentence}",
        ]
        for measure, seeds, found in _measures(comparison):
            mean = f"mean difference {found['mean_difference']:+.3f}"
            split = "{better} better, {worse} worse, {same} the same; p = {p:.3g}".format_map(found)
            lines.append(f"  {measure}: {mean}; {count_seeds(seeds)}: {split}")
        lines += [f"  note: {note}" for note in _notes(comparison, summary["agents"], str)]
        parts.append(lines_to_text(lines))
    unfinished = [f"  open {path}" for path in summary["unfinished_trials"]]
    ending = [*_closing(summary, labels, str, summary["partial_jobs"]), *unfinished]
    return "\n\n".join([*parts, lines_to_text(ending)])


def _interval(rate: Estimate | None) -> str:
    return _rate(rate, "{} ({} to {})") if rate else ""


def _markdown_comparison(
    comparison: Comparison, rows: list[AgentRow], names: list[str]
) -> Iterator[str]:
    other, baseline = code(names[comparison["other"]]), code(names[comparison["baseline"]])
    header = ["agent", "against", "measure", "seeds", "mean difference"]
    measures = [
        [
            *(other, baseline, measure, seeds, f"{found['mean_difference']:+.3f}"),
            *(found["better"], found["worse"], found["same"], f"{found['p']:.3g}"),
        ]
        for measure, seeds, found in _measures(comparison)
    ]
    if measures:
        yield markdown_table([*header, "better", "worse", "same", "p"], measures)
    yield from (
        f"For {other} against {baseline}, {note}." for note in _notes(comparison, rows, code)
    )


def render_markdown(summary: Summary, labels: Labels, failed_gates: list[str]) -> str:
    rates = ["agent", "seeds", "scored", "errored", *(f"{name} (95%)" for name in _RATES.values())]
    agents = [
        [code(name), row["seeds"], row["scored"], row["errored"]]
        + [_interval(row[key]) for key in _RATES]
        + [code(detail(row)) for detail in _DETAILS.values()]
        for name, row in zip(labels.names, summary["agents"], strict=True)
    ]
    parts = [markdown_table([*rates, *_DETAILS], agents)]
    sentences = verdict_sentences(summary, labels.names, code)
    for comparison, sentence in zip(summary["comparisons"], sentences, strict=True):
        parts += [sentence, *_markdown_comparison(comparison, summary["agents"], labels.names)]
    # Every gate gives each partial job as a reason, so there is no need to say it twice.
    parts += _closing(summary, labels, code, [] if failed_gates else summary["partial_jobs"])
    return "\n\n".join([*parts, *(f"**FAILED:** {reason}" for reason in failed_gates)])
