"""Run a machine on a simulated field, trays or orchard row, and score it against the truth."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options
from rowsight.cli.options import between
from rowsight.reports import box_text, tray_text
from rowsight.reports.text import run_summary


def add_arguments(parser: ArgumentParser) -> None:
    jobs = parser.add_subparsers(dest="job", metavar="JOB", required=True)
    for job, config, add_own in (
        ("weeding", "demo", _add_weeding),
        ("trays", "transplanter", _add_trays),
        ("orchard", "orchard", _add_orchard),
    ):
        own = jobs.add_parser(job, help=add_own.__doc__, description=add_own.__doc__)
        own.add_argument(
            "--config", metavar="FILE", type=Path, default=Path(config), help="default: %(default)s"
        )
        own.add_argument("--out", metavar="DIR", type=Path, required=True)
        add_own(own)


def _add_trays(parser: ArgumentParser) -> None:
    """Photograph, grade and pick trays of seedlings."""
    add = parser.add_argument
    add("--model", help=f"instead of the config's: {options.TRAY_MODEL_HELP}")
    add("--compare", metavar="MODEL", nargs="*", help="default: seedling-cyclegan green")
    add("--trays", type=between(1, 100_000, int), help="how many (default: 12)")
    add("--days", type=between(12, 30), nargs=2, metavar=("FIRST", "LAST"), help="the ages (12 30)")
    add("--species", choices=["tomato", "rosette", "bean"], help="default: tomato")
    add("--seed", type=between(0, 2**32, int), help="which trays")
    add("--bag", action="store_true", help="also write the triggers and frames to DIR/belt")
    add("--photos", action="store_true", help="also write labelled photos to DIR/photos")


def _add_orchard(parser: ArgumentParser) -> None:
    """Drive a camera along a row of trees, and count the apples."""
    add = parser.add_argument
    add("--model", help=f"instead of the config's: {options.DETECTOR_HELP}")
    add("--trees", type=between(1, 10_000, int), help="how many (default: 8)")
    add("--distance-m", type=between(1, 5), help="from the camera to the trunks (default: 2)")
    add("--speed-m-s", type=between(0.05, 5), help="default: 0.8")
    add("--rate-hz", type=between(1, 100), help="the camera's frame rate (default: 10)")
    add("--route", choices=["straight", "reversing"], help="default: reversing")
    add("--seed", type=between(0, 2**32, int), help="which row")
    add("--bag", action="store_true", help="also write the camera's topics to DIR/row")


def _add_weeding(parser: ArgumentParser) -> None:
    """Drive a weeder over a field."""
    add = parser.add_argument
    add("--true-masks", action="store_true", help="use the true labels in place of the model")
    add("--bag", action="store_true", help="also write the robot's sensors to DIR/field")

    add = parser.add_argument_group("the drive").add_argument
    add("--seconds", type=between(0.1, 86_400), help="default: 10, or once over --ground")
    add("--speed-m-s", type=between(0, 5), help="along the rows (default: 0.4)")
    add("--heading-deg", type=between(-360, 360), help="the rows' direction in odom")
    add(
        "--route",
        choices=["straight", "stops", "mixed"],
        help="'stops' stops and reverses, and 'mixed' also turns (default; on --ground, 'stops')",
    )
    add("--seed", type=between(0, kind=int), help="which field, and which noise")

    add = parser.add_argument_group("the sensors").add_argument
    add("--rate-hz", type=between(0.5, 200), help="the camera's frame rate (default: 31)")
    add("--odometry-hz", type=between(3, 1000), help="default: 50")
    add("--slip-percent", type=between(-30, 30), help="how much too far the odometry counts")
    add("--height-error-mm", type=between(-200, 200), help="how much nearer the ground really is")
    add("--stamp-jitter-ms", type=between(0, 100), help="the most that a stamp is early or late")

    group = parser.add_argument_group("real ground")
    group.add_argument(
        "--ground", metavar="FOLDER", type=Path, help="labelled frames to drive over"
    )
    options.add_split(group)
    options.add_resolution(group)
    options.add_label_map(group)


def run(args: Namespace) -> None:
    {"weeding": _weeding, "trays": _trays, "orchard": _orchard}[args.job](args)


def _orchard(args: Namespace) -> None:
    from rowsight.orchard.config import OrchardConfig
    from rowsight.simulation.orchard.drive import RowDrive
    from rowsight.workflows.simulate.orchard import simulate_orchard

    config, drive = OrchardConfig.load(args.config, args.model), options.fill(RowDrive, args)
    summary = simulate_orchard(config, drive, args.out, bag=args.bag)
    print(run_summary(summary, args.out, box_text.run_facts))


def _trays(args: Namespace) -> None:
    from rowsight.simulation.trays.belt import Batch
    from rowsight.trays.config import TrayConfig
    from rowsight.workflows.simulate.trays import RIVALS, simulate_trays

    config, batch = TrayConfig.load(args.config, args.model), options.fill(Batch, args)
    rivals = RIVALS if args.compare is None else args.compare
    summary = simulate_trays(config, batch, args.out, rivals, bag=args.bag, photos=args.photos)
    print(run_summary(summary, args.out, tray_text.run_facts))


def _weeding(args: Namespace) -> None:
    from rowsight.recordings.splits import held_out_frames
    from rowsight.simulation.drive import Drive
    from rowsight.weeding.config import WeedingConfig
    from rowsight.workflows.simulate.weeding import choose_segmenter, lay_strip, once_over, simulate

    config = WeedingConfig.load(args.config)
    segmenter = choose_segmenter(config, true_masks=args.true_masks)
    usual = {"route": "stops", "weave_m": 0} if args.ground else {"route": "mixed"}
    drive, strip = options.fill(Drive, args, noisy=True, **usual), None
    if args.ground:
        _, frames = held_out_frames(args.ground, args.split, loading.label_map(args))
        strip = lay_strip(config, segmenter, args.ground.resolve().name, frames, args.px_per_mm)
        drive = drive if args.seconds else once_over(config, drive, strip)
    summary = simulate(config, segmenter, drive, args.out, strip, write_bag=args.bag)
    print(run_summary(summary, args.out))
