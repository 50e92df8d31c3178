"""Every verification problem."""

from damwright.verification import laws, pystrata, quad4m, shake91, slabs, slopes, water, waves

PROBLEMS = [
    problem for module in (slabs, waves, laws, shake91, pystrata, quad4m, water, slopes) for problem in module.PROBLEMS
]
