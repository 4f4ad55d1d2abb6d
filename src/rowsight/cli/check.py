"""Check a data set before training: pairs, sizes, labels, class balance and leaks."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="a folder of labelled images")
    options.add_job(parser)
    options.add_label_map(parser)
    options.add_json(parser)
    options.add_tray(parser.add_argument_group("trays"), required=False)


def run(args: Namespace) -> None:
    from rowsight.findings import verdict
    from rowsight.workflows.labelling import readers
    from rowsight.workflows.labelling.checking import check

    by_job = {
        "weeding": lambda: readers.FrameReader(args.data, loading.label_map(args)),
        "trays": lambda: readers.TrayReader(args.data, loading.labelling(args)),
        "orchard": lambda: readers.BoxReader(args.data),
    }
    job = args.job or ("trays" if args.tray else readers.job_of_data(args.data))
    options.print_findings(verdict(check(by_job[job]())), args.data, as_json=args.json)
