"""Give a running, disarmed node another model, and name it in the config."""

from argparse import ArgumentParser, Namespace

from rowsight.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a shipped model, or a file on the robot")
    options.add_config(parser)
    parser.add_argument("--namespace", default="", help="the node's, if it has one")


def run(args: Namespace) -> None:
    from rowsight.workflows.live_graph import swap

    swap(args.model, args.config, args.namespace)
    print(f"The node runs {args.model}, and {args.config} names it.")
