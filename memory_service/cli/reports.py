"""Audits and indicators, laid out for a person."""

from collections.abc import Iterable, Mapping, Sequence

from rich.padding import Padding
from rich.text import Text

from memory_service.cli.output import console, note, styled
from memory_service.cli.views import (
    counted,
    fact_state,
    fact_value,
    placement,
    shortened,
    show_fields,
    show_more,
    show_table,
    when,
)
from memory_service.protocol.audit import (
    FactsAudit,
    NoiseComparison,
    Replayed,
    ReplayReport,
    Suspect,
    Suspects,
    pattern_of,
)
from memory_service.protocol.limits import MIB
from memory_service.protocol.recall import Hit
from memory_service.protocol.rules import Rule, Rules
from memory_service.protocol.stats import Indicators, Recalls, Stats

_ABSENT = "–"
_EXAMPLES = 5


def show_noise_comparison(both: NoiseComparison) -> None:
    _heading("Ordinary", first=True)
    _show_ranks(
        both.ordinary, {hit.id: styled("pushed out", "red") for hit in both.ordinary if hit.id in both.pushed_out}
    )
    _heading("With everything")
    _show_ranks(both.everything, {hit.id: styled("noise", "blue") for hit in both.everything if hit.noise})
    console().print(
        f"\nNoise would take {len(both.noise)} of {counted(len(both.everything), 'place')}, "
        f"and push out {len(both.pushed_out)} of {counted(len(both.ordinary), 'ordinary result')}."
    )


def show_replay(report: ReplayReport) -> None:
    if not report.queries:
        note("No query to replay. Searches are logged as agents make them.")
        return
    _heading(f"Replayed {report.queries} recent {'query' if report.queries == 1 else 'queries'}", first=True)
    show_fields(
        {
            "would lose a result to noise": f"{report.crowded} of {report.queries}",
            "ordinary results pushed out": _percent(report.pushed_out_share),
            "noise among all results": _percent(report.noise_share),
            "answered by noise alone": f"{report.only_noise} of {report.queries}",
        }
    )
    console().print()
    show_table(
        ["query", "asked", "results", "noise", "pushed out"],
        [(_as_asked(r), r.times, r.ordinary, len(r.noise), len(r.pushed_out)) for r in report.results],
    )
    _show_rest(report.queries, report.total)
    pushed_out = [(one.query, one.pushed_out[0].text) for one in report.results if one.pushed_out]
    _section("What noise would have pushed out", ["query", "result"], _examples(pushed_out))
    only_noise = [(one.query, one.noise[0].text) for one in report.results if one.noise and not one.ordinary]
    _section("Where only noise matches; `audit promote` keeps it", ["query", "noise"], _examples(only_noise))


def _as_asked(search: Replayed) -> str:
    filters = (f"{name}={value}" for name, value in ({"project": search.project} | search.filters).items() if value)
    return f"{shortened(search.query, 70)}\n{' '.join(filters)}".strip()


def _show_rest(shown: int, total: int) -> None:
    if shown < total:
        note(f"These are {shown:,} of {total:,}; --offset shows the others.")


def show_suspects(suspects: Suspects) -> None:
    out = console()
    for suspect in suspects.results:
        remarks = f"  {when(suspect.occurred_at)} · {suspect.project}  {suspect.id}"
        out.print(placement(suspect) + styled(remarks, "dim"), soft_wrap=True)
        text = styled(shortened(_from_its_passage(suspect)))
        text.highlight_regex(pattern_of(suspect.words), "bold underline")
        out.print(Padding(text, (0, 0, 0, 2), expand=False))
        out.print(styled(f"  Suspect because {suspect.why}.\n", "yellow"))
    for reversal in suspects.reversals:
        _show_rule(reversal.later)
        _show_rule(reversal.earlier)
    if suspects.reversals:
        note("Drop the rule that no longer holds with `rules drop ID`. If both hold, `audit dismiss` the later one.")
    if not suspects.results:
        note("No suspects.")
        return
    show_more(suspects.next_cursor, suspects.total)
    if suspects.results[0].dismissal:
        note("Put one back with `audit undo ID`.")
    else:
        note("Keep one with `audit promote ID`, or drop it with `audit dismiss ID`.")


def _from_its_passage(suspect: Suspect) -> str:
    start = suspect.content.find(suspect.passage or "")
    return suspect.content if start == 0 else f"… {suspect.content[start:] if start > 0 else suspect.passage}"


def show_rules(rules: Rules) -> None:
    for rule in rules.results:
        _show_rule(rule)
    more = f"There are {rules.total:,} in all; --offset shows more. " * rules.more
    note(f"{more}Drop one with `rules drop ID`." if rules.results else "No rules.")


def _show_rule(rule: Rule) -> None:
    out, times = console(), f" · said {rule.times} times" * (rule.times > 1)
    out.print(
        styled(f"{rule.thought_type}  {when(rule.last_said_at)}{times} · {rule.project}  {rule.id}", "dim"),
        soft_wrap=True,
    )
    out.print(Padding(styled(rule.content), (0, 0, 0, 2), expand=False))
    out.print(styled(f"  It seems to reverse {rule.reverses}.\n" if rule.reverses else "", "yellow"))


def show_facts_audit(audit: FactsAudit) -> None:
    counts = audit.counts
    _heading(f"{counted(counts.current, 'fact')}: {counts.stale} stale, {counts.unverified} unverified", first=True)
    rows = [
        (
            fact.key,
            shortened(fact_value(fact), 30),
            fact.project,
            fact_state(fact),
            "\n".join(shortened(one.text, 44) for one in fact.backing) or _ABSENT,
        )
        for fact in (*audit.stale, *audit.unverified, *audit.verified)
    ]
    if rows:
        show_table(["key", "value", "project", "state", "evidence"], rows)
    _show_rest(len(rows), counts.current)
    _section(
        "Searches that a fact would have answered",
        ["query", "asked", "fact", "project"],
        [(shortened(one.query, 60), one.times, one.key, one.project) for one in audit.answerable],
    )
    _show_rest(len(audit.answerable), audit.answerable_total)
    _section(
        "Lookups that missed",
        ["key", "asked", "project", "near keys"],
        [(one.key, one.times, one.project, ", ".join(one.suggestions)) for one in audit.missed],
    )
    _show_rest(len(audit.missed), audit.missed_total)


def show_stats(stats: Stats) -> None:
    records, facts = stats.records, stats.facts
    _heading(
        f"{counted(records.total, 'record')}: {records.noise:,} noise, {records.superseded:,} superseded", first=True
    )
    show_fields(
        {
            "kind": _counts(records.by_kind.items()),
            "tier": _counts(records.by_tier.items()),
            "basis": _counts(records.by_basis.items()),
            "project": _counts(records.by_project.items()),
            "facts": f"{facts.current:,} current, {facts.stale:,} stale, {facts.unverified:,} unverified",
        }
        | ({"database": f"{stats.database_bytes / MIB:,.1f} MiB"} if stats.database_bytes else {})
    )
    _section(
        "Corrections by rule",
        ["rule", "placed as", "corrected", "out of noise"],
        [(rule.reason, rule.kind, rule.corrected, rule.out_of_noise) for rule in stats.corrections],
    )
    if stats.recalls is None:
        note("\nThe recall log is switched off, so recall is not measured.")
    elif stats.recalls.since is None:
        note("\nNo recall has been logged yet.")
    else:
        _heading(f"{counted(stats.recalls.samples, 'recall')} since {when(stats.recalls.since)}")
        _show_recalls(stats.recalls)


def _show_recalls(recalls: Recalls) -> None:
    rows = [(one.route, one.depth, _percent(one.share), *_figures(one)) for one in recalls.routes]
    show_table(
        [
            "route",
            "depth",
            "share",
            "n",
            "p50 ms",
            "p95 ms",
            "empty",
            "records",
            "budget",
            "links",
            "withheld",
            "noise",
        ],
        [*rows, ("all", None, None, *_figures(recalls))],
    )
    note(f"{_ABSENT} does not apply, or has too few samples. withheld: noise matched too. noise: it was asked for.")


def _figures(of: Indicators) -> tuple[str, ...]:
    return (
        f"{of.samples:,}",
        _number(of.p50_ms),
        _number(of.p95_ms),
        _percent(of.empty_rate),
        _number(of.distinct_records),
        _percent(of.budget_use),
        _number(of.link_gain),
        _percent(of.withheld_rate),
        _percent(of.noise_asked_rate),
    )


def _show_ranks(hits: Sequence[Hit], marks: Mapping[object, Text]) -> None:
    rows = [(rank, shortened(hit.passage, 60), marks.get(hit.id), hit.id) for rank, hit in enumerate(hits, 1)]
    if rows:
        show_table(["", "passage", "", "id"], rows)
    else:
        note("Nothing matches.")


def _examples(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(shortened(query, 40), shortened(text, 70)) for query, text in pairs[:_EXAMPLES]]


def _section(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        _heading(title)
        show_table(columns, rows)


def _heading(title: str, *, first: bool = False) -> None:
    console().print(styled(title if first else f"\n{title}", "bold"))


def _counts(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts if count)


def _percent(share: float | None) -> str:
    if share is None:
        return _ABSENT
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _number(value: float | None) -> str:
    return _ABSENT if value is None else f"{value:,.1f}"
