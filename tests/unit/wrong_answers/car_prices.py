def swap_in_place(table, column):
    table[:, column] = table[:, column].roll(1)
    return table


WRONG = {
    "split_sum": [
        lambda weights, pixels, row: (weights[: len(pixels)] @ pixels, weights[: len(row)] @ row),
        lambda weights, pixels, row: weights[: len(pixels)] @ pixels + weights[len(pixels) :] @ row,
    ],
    "swap_column": [
        swap_in_place,
        lambda table, column: table.roll(1, 0),
        lambda table, column: table[:, column].roll(1),
    ],
    "break_even": [
        lambda honest, flattered, table_alone: (table_alone - honest) / (flattered - honest),
        lambda honest, flattered, table_alone: min(1, max(0, (flattered - table_alone) / (flattered - honest))),
    ],
}
