"""Measure the camera, the boom or a tray's place, and write that into the config."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.cli.options import between
from rowsight.reports.text import calibration_summary


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)

    def step(name: str, purpose: str) -> ArgumentParser:
        return steps.add_parser(name, help=purpose, description=purpose)

    add = step("board", "Write the board to print, as a PDF.").add_argument
    add("--out", metavar="FILE", type=Path, default=Path("board.pdf"), help="default: %(default)s")

    ground = step("ground", "Fit lens, mount and NIR alignment to photos of the board.")
    add, place = ground.add_argument, between(-10_000, 10_000)
    add("photos", metavar="FOLDER", type=Path, help="with rgb/ and, if the camera has it, nir/")
    options.add_config(ground)
    add(
        "--board-x-mm",
        type=place,
        required=True,
        help="its centre in the first photo, ahead of base_link",
    )
    add("--board-y-mm", type=place, default=0, help="and to the left (default: 0)")
    add("--square-mm", type=between(2, 500), help="a square's side, if not printed at 100 %%")
    add("--keep-lens", action="store_true", help="trust camera.rgb.calibration; one photo will do")

    marks = step("marks", "Fit nozzles, lags and odometry scale to the marks of a water run.")
    marks.add_argument("sheet", metavar="SHEET", type=Path, help="the water run's CSV, filled in")
    options.add_config(marks)

    tray = step("tray", "Teach the corners of a tray that stands at its stop.")
    tray.add_argument("photo", metavar="PHOTO", type=Path, help="from the machine's camera")
    options.add_config(tray)
    options.add_corners(tray)


def run(args: Namespace) -> None:
    from rowsight.camera import board
    from rowsight.workflows.calibrate import calibrate_ground, calibrate_marks, calibrate_tray

    if args.step == "board":
        board.write_pdf(args.out)
        print(f"Print {args.out} at 100 % on a laser printer, and fix it to a flat sheet.")
        return
    if args.step == "tray":
        keys = calibrate_tray(args.photo, args.config, args.corners)
    elif args.step == "marks":
        keys = calibrate_marks(args.sheet, args.config)
    else:
        place = complex(args.board_x_mm, args.board_y_mm)
        square_mm = args.square_mm or board.SQUARE_MM
        keys = calibrate_ground(
            args.photos, args.config, place, square_mm, keep_lens=args.keep_lens
        )
    print(calibration_summary(keys, args.config))
