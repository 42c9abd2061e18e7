# Training workers that read each sample once, and are ended with their file open. Usage: workers.py FILE fork|spawn
import multiprocessing
import sys

import h5py


def start(path):
    global train
    train = h5py.File(path)["train"]


def label(number):
    sample = train[f"{number:06d}"]
    return int(sample[0, 0]) + int(sample.attrs["label"])


if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[2]).Pool(2, start, sys.argv[1:2]) as pool:
        print(sum(pool.map(label, range(1800), 50)))
