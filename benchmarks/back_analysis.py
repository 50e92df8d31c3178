"""What a back-analysis adds to a forward run, as a ratio from one run: `python benchmarks/back_analysis.py`."""

from pathlib import Path

import damwright


def main() -> None:
    methods = ["sensitivity", "rbf", "bp", "least-squares", "posterior", "morris", "sobol"]
    case = damwright.load(Path(__file__).parents[1] / "cases" / "zipingpu-back-analysis")
    for words, sources in (("without", []), ("with", ["mesh", "held"])):
        changes = {"back_analysis.methods": methods, "back_analysis.model_error": sources}
        seconds = damwright.run(case.changed(changes)).summary["seconds"]
        forward = seconds["static"] + seconds["dynamic"] + seconds["permanent"]
        print(f"The forward analyses take {forward:.1f} s. Every method, {words} the model's own error,")
        print(f"adds {seconds['back_analysis']:.1f} s, which is {seconds['back_analysis'] / forward:.2f} of them.")


if __name__ == "__main__":
    main()
