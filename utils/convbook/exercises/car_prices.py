"""Exercises on joining a photo to a table, and on how far to trust the photo."""

from collections.abc import Iterator

from torch import Generator, Tensor

from convbook.exercises.checker import Case, exercise, whole_numbers


def _units(generator: Generator) -> Iterator[Case]:
    for pixels, columns in [(2, 1), (4, 2), (3, 5)]:
        yield {
            "weights": whole_numbers(generator, pixels + columns, low=-3, high=3),
            "pixels": whole_numbers(generator, pixels, low=1, high=4),
            "row": whole_numbers(generator, columns, low=1, high=4),
        }


@exercise(_units)
def split_sum(weights: Tensor, pixels: Tensor, row: Tensor) -> tuple[Tensor, Tensor]:
    return weights[: len(pixels)] @ pixels, weights[len(pixels) :] @ row


def _tables(generator: Generator) -> Iterator[Case]:
    for cars, columns, column in [(3, 2, 0), (4, 3, 2), (5, 4, 1)]:
        yield {"table": whole_numbers(generator, cars, columns), "column": column}


def _use_without_harm(answer: object, table: Tensor, column: int) -> object:
    before = table.clone()
    result = answer(table, column)  # type: ignore[operator]
    if not table.equal(before):
        raise ValueError("it changed the table that it was given. Work on table.clone().")
    return result


@exercise(_tables, use=_use_without_harm)
def swap_column(table: Tensor, column: int) -> Tensor:
    table[:, column] = table[:, column].roll(1)
    return table


def _errors(generator: Generator) -> Iterator[Case]:
    for honest, flattered, table_alone in [(10, 14, 11), (9, 17, 13), (8, 18, 15), (9, 11, 12), (13, 15, 12)]:
        yield {"honest": honest, "flattered": flattered, "table_alone": table_alone}


@exercise(_errors)
def break_even(honest: float, flattered: float, table_alone: float) -> float:
    return min(1, max(0, (table_alone - honest) / (flattered - honest)))
