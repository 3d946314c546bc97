"""`karmada-py explain`."""

import click

from karmada_py.cli.simulation.options import Sources, all_rows, call_extenders, output_format, source_options


@click.command("explain")
@click.argument("workload", metavar="KIND/NAME", nargs=-1, required=True)
@click.option("--cluster", metavar="NAME", help="Say only why it is, or is not, on this cluster.")
@source_options
@call_extenders
@output_format
@all_rows
def command(
    workload: tuple[str, ...], cluster: str | None, sources: Sources, call_extenders: bool, output: str, show_all: bool
) -> None:
    """Show why a workload runs where it does, and why it is not ready.

    With no files, it reads the host. The exit status is 0 if it is placed, 1 if it is not, and 2 for bad input.

    \b
      karmada-py explain deploy/web -f fleet/ -f app.yaml
      karmada-py explain deploy/web -n shop --cluster eu-2
    """
    from karmada_py.cli.reports.documents import print_report
    from karmada_py.cli.reports.explanation import explanation_json, print_explanation
    from karmada_py.cli.reports.terminal import Report
    from karmada_py.cli.simulation.references import check_clusters, find_workload
    from karmada_py.cli.simulation.sources import read_sources
    from karmada_py.engine.simulation.explanation import explain

    state = read_sources(sources, call_extenders=call_extenders)
    key = find_workload("/".join(workload), sources.namespace, state.workload_keys, state.bindings)
    check_clusters([cluster] if cluster is not None else [], state.members)
    explanation = explain(state, key)
    if output == "table":
        print_explanation(Report(show_all), explanation, cluster)
    else:
        print_report("Explanation", explanation_json(explanation, cluster), output)
    raise SystemExit(0 if explanation.is_placed else 1)
