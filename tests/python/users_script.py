"""A script for mypy, in which nothing but pandas' and h5py's objects may be untyped."""

import proftune


@proftune.timer
def step(size: int) -> float:
    with proftune.timer("inner", group="IO") as inner:
        return size * inner.seconds


@proftune.timer("report")
def slowest(path: str) -> tuple[int, str]:
    profile = proftune.open_profile(path).select("MPI_*")
    column = profile.column(profile.statistics()[0].event)
    print(profile.to_pandas(), profile.correlate()[:3], profile.advise().advice[0].message)
    return profile.threads[int(column.threads[column.values.argmax()])].rank, profile.name


def gain(command: list[str]) -> float:
    try:
        tuning = proftune.tune(command, memory="64MiB", budget=60)
    except proftune.ProgramError:
        return step(1)
    with tuning.settings.open("data.h5") as file:
        print(file, proftune.repack("data.h5", "new.h5", command).written)
    return tuning.verified.speedup.estimate if tuning.verified else proftune.explain(command).sites[0].seconds
