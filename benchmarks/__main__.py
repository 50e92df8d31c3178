"""Every figure of docs/performance.md, from one run: `python benchmarks`. It needs Linux and the `peers` extra."""

import back_analysis
import batch
import construction
import features
import instruments
import rates
import scale
import seismic
import start_up
import suite

if __name__ == "__main__":
    scale.main(seismic.main())
    for part in (construction, suite, batch, back_analysis, instruments, start_up, rates, features):
        print(f"\n{part.__name__.replace('_', ' ').title()}", flush=True)
        part.main()
