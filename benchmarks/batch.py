"""A batch of static samples on two cores and on one: `python benchmarks/batch.py`. It needs Linux.

The samples are those that train the networks of cases/construction-back-analysis. Each side is a fresh process held to
its cores, and its time includes starting its workers.
"""

from timing import CASES, on_cores, seconds


def batch(size: float) -> tuple[int, float]:
    import damwright
    from damwright.inverse.forward import Forward

    case = damwright.load(CASES / "construction-back-analysis", {"dam.cell_size": size})
    forward = Forward(damwright.inverse_problem(case), case.tables.back_analysis, None, lambda count: None)
    with forward.runs.spread(forward.settings):
        taken = seconds(lambda: forward.sets)
    return len(forward.runs.finished), taken


def main() -> None:
    for size in (7.5, 2.5):
        code = f"import batch; print(*batch.batch({size}))"
        (count, one), (_, two) = (map(float, on_cores(cores, code).split()) for cores in (1, 2))
        print(f"{count:g} samples, {size} m cells: {one:.1f} s on one core, {two:.1f} s on two, ratio {one / two:.2f}")


if __name__ == "__main__":
    main()
