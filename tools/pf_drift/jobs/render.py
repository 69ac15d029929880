"""A summary as text for a terminal, or as Markdown for a pull request."""

from collections.abc import Callable, Iterator
from typing import Literal

from pf_drift.shapes import AgentRow, Comparison, Difference, Estimate, Summary, TrialToOpen
from pf_drift.text import align, code, lines_to_text, markdown_table

_RATES: dict[Literal["mean_reward", "solved", "as_of_and_weights", "breaches_exact"], str] = {
    "mean_reward": "mean reward",
    "solved": "fully solved",
    "as_of_and_weights": "as_of_and_weights",
    "breaches_exact": "breaches_exact",
}


def _counts(found: dict[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in found.items())


def _usage(row: AgentRow) -> str:
    figures = {
        "{:,.0f} tokens": row["mean_tokens"],
        "${:.4f}": row["mean_cost_usd"],
        "{:.1f} s": row["mean_agent_seconds"],
    }
    return ", ".join(form.format(mean) for form, mean in figures.items() if mean is not None)


def _total_cost(row: AgentRow) -> str:
    recorded = f"recorded by {row['trials_with_cost']} of {len(row['trials'])} trials"
    return f"${row['total_cost_usd']:.4f}, {recorded}" if row["trials_with_cost"] else ""


def _difference(pair: Difference) -> str:
    return "none" if pair["mean_difference"] is None else f"{pair['mean_difference']:+.3f}"


def _measures(pair: Comparison) -> dict[str, Difference]:
    return {"reward": pair, "fully solved": pair["solved"]}


def _notes(pair: Comparison, quote: Callable[[str], str] = str) -> Iterator[str]:
    if seeds := pair["tasks_differ"]:
        share = f"{seeds} of {pair['seeds']} seeds"
        yield f"the task differs on {share}: another version, network or edit"
    if fields := pair["conditions_differ"]:
        yield f"the conditions differ in {', '.join(map(quote, fields))}"
    if pair["regraded"]:
        yield "trials were regraded, and the conditions of their first run are not recorded"


def partial_note(job: str) -> str:
    return (
        f"{job} is partial: it may lack trials that cannot be counted, as it comes from "
        "`harbor run --diff`, or from a regrade whose source is partial or cannot be found."
    )


def describe(trial: TrialToOpen) -> str:
    """A trial's reward, causes and exception."""
    outcome = "errored" if trial["reward"] is None else f"reward {trial['reward']}"
    return ", ".join(filter(None, (outcome, *trial["causes"], trial["exception"])))


def _closing(summary: Summary, labels: list[str], quote: Callable[[str], str]) -> Iterator[str]:
    if any("=<hidden " in label for label in labels):
        yield "Values that may be secret are hidden. `--show NAME` spells one out."
    yield from (partial_note(quote(job)) for job in summary["partial_jobs"])
    if summary["other_tasks"]:
        yield f"Trials of other tasks, skipped: {summary['other_tasks']}"
    yield f"Unfinished trials: {summary['unfinished']}"


def rate_lines(row: AgentRow, label: str) -> list[str]:
    seeds = f", on {row['seeds']} seed{'s' * (row['seeds'] != 1)}" if row["seeds"] else ""
    form = "{value:.3f}  (95%: {low:.3f} to {high:.3f})"
    rates = [("", name, form.format_map(rate)) for k, name in _RATES.items() if (rate := row[k])]
    notes = {
        "causes": _counts(row["causes"]),
        "exceptions in scored trials": _counts(row["exceptions"]),
        "per scored trial": _usage(row),
        "total cost": _total_cost(row),
    }
    return [
        f"{label}: {row['scored']} scored, {row['errored']} errored{seeds}",
        *align(rates).splitlines(),
        *(f"  {title}: {note}" for title, note in notes.items() if note),
    ]


def _trial_lines(row: AgentRow) -> Iterator[str]:
    for trial in row["trials"]:
        if trial["reward"] != 1:
            yield f"  open {trial['trial']}  ({describe(trial)})  seed {trial['seed']}"


def render_text(summary: Summary, names: list[str]) -> str:
    parts = [
        lines_to_text([*rate_lines(row, name), *_trial_lines(row)])
        for row, name in zip(summary["agents"], names, strict=True)
    ]
    for pair in summary["comparisons"]:
        lines = [f"{names[pair['other']]} against {names[pair['baseline']]}"]
        for measure, found in _measures(pair).items():
            split = "{better} better, {worse} worse, {same} the same; p = {p:.3g}".format_map(found)
            lines.append(f"  {measure}: mean difference {_difference(found)}; seeds: {split}")
        parts.append(lines_to_text([*lines, *(f"  note: {note}" for note in _notes(pair))]))
    unfinished = [f"  open {path}" for path in summary["unfinished_trials"]]
    ending = [*_closing(summary, names, str), *unfinished]
    return "\n\n".join([*parts, lines_to_text(ending)])


def _interval(rate: Estimate | None) -> str:
    return "{value:.3f} ({low:.3f} to {high:.3f})".format_map(rate) if rate else ""


def render_markdown(summary: Summary, labels: list[str]) -> str:
    names = list(map(code, labels))
    rates = ["agent", "seeds", "scored", "errored", *(f"{name} (95%)" for name in _RATES.values())]
    agents = [
        [name, row["seeds"], row["scored"], row["errored"]]
        + [_interval(row[key]) for key in _RATES]
        + [code(_counts(row["causes"])), code(_counts(row["exceptions"]))]
        + [code(_usage(row)), code(_total_cost(row))]
        for name, row in zip(names, summary["agents"], strict=True)
    ]
    notes = ["causes", "exceptions", "per scored trial", "total cost"]
    parts = [markdown_table([*rates, *notes], agents)]
    if comparisons := summary["comparisons"]:
        header = ["agent", "against", "measure", "seeds", "mean difference"]
        pairs = [
            [
                *(names[pair["other"]], names[pair["baseline"]], measure, pair["seeds"]),
                *(_difference(found), found["better"], found["worse"], found["same"]),
                f"{found['p']:.3g}",
            ]
            for pair in comparisons
            for measure, found in _measures(pair).items()
        ]
        parts.append(markdown_table([*header, "better", "worse", "same", "p"], pairs))
    parts += [
        f"For {names[pair['other']]} against {names[pair['baseline']]}, {note}."
        for pair in comparisons
        for note in _notes(pair, code)
    ]
    return "\n\n".join([*parts, *_closing(summary, labels, code)])
