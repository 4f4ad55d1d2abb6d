"""Open one nozzle for a moment, to check its wiring."""

from argparse import ArgumentParser, Namespace

from rowsight.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "nozzle", metavar="NOZZLE", type=options.between(0, kind=int), help="from 0"
    )
    options.add_config(parser)
    parser.add_argument(
        "--ms", type=options.between(1, 5000), default=200, help="default: %(default)s"
    )
    options.add_dry_run(parser)


def run(args: Namespace) -> None:
    from rowsight.weeding.config import WeedingConfig
    from rowsight.workflows.valves import is_dry_run, pulse

    config = WeedingConfig.load(args.config)
    pulse(config, args.nozzle, args.ms, dry_run=args.dry_run)
    kind = "Simulated nozzle" if is_dry_run(config, asked=args.dry_run) else "Nozzle"
    left_mm = config.boom.nozzles_y_mm[args.nozzle]
    side = "left" if left_mm >= 0 else "right"
    print(f"{kind} {args.nozzle}, {abs(left_mm):g} mm to the {side}, was open for {args.ms:g} ms")
