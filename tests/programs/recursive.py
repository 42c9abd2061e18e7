"""Python functions that call each other, two of them with the same name. Usage: recursive.py ROUNDS"""

import sys


class Grid:
    def __init__(self):
        self.total = sum(index * index for index in range(20000))


class Mesh:
    def __init__(self):
        self.grid = Grid()


def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def solve():
    Mesh()
    fibonacci(20)


for _ in range(int(sys.argv[1])):
    solve()
