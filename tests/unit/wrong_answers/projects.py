WRONG = {
    "leaked_share": [
        lambda train, test: len(set(train) & set(test)) / len(set(test)),
        lambda train, test: sum(group in test for group in train) / len(train),
        lambda train, test: sum(group in train for group in test),
    ],
    "recall_of_each": [
        lambda confusion: confusion.diag() / confusion.sum(0),
        lambda confusion: confusion.diag().sum() / confusion.sum(),
    ],
    "share_within": [
        lambda predicted, actual, margin: (predicted / actual - 1 <= margin).float().mean(),
        lambda predicted, actual, margin: ((actual / predicted - 1).abs() <= margin).float().mean(),
        lambda predicted, actual, margin: ((predicted - actual).abs() <= margin).float().mean(),
    ],
}
